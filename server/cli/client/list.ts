import type { Command } from 'commander';
import { AppError } from '@/lib/errors';
import { note, print, table } from '../output';
import { connectToPlanedeck } from './connection';
import { cellsOf, describeEmpty, fetchRows, STALE, type ListOptions } from './fleet-rows';
import { listAllServers } from './list-all';

export async function list(options: ListOptions, command: Command): Promise<void> {
  if (options.allServers) {
    // The variables may be set for other commands, so only the flags are a contradiction.
    const stray = ['server', 'token'].find((name) => command.getOptionValueSource(name) === 'cli');
    if (stray)
      throw new AppError('Invalid', `--all-servers asks each cluster with its own saved login. Leave out --${stray}.`);
    return listAllServers(options);
  }
  const { items, stale } = await fetchRows(await connectToPlanedeck(options), options);
  if (stale) note(STALE);
  if (items.length === 0 && !options.output) return note(describeEmpty(options));
  print(options.output, { items }, table(cellsOf(items, options)));
}
