import { open, rm } from 'node:fs/promises';
import { AppError, messageOf } from '@/lib/errors';
import { count } from '@/lib/numbers';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import type { Adoption } from '@/lib/snapshots/stored-api';
import { describeAdoption, describeSettings, storedState } from '@/lib/snapshots/stored-words';
import { PURPOSE_NAMES } from '@/lib/snapshots/words';
import { applyPlan, note, print, showPlan, table } from '../output';
import { connectToPlanedeck, type ClientOptions } from './connection';

/** The file is made first, since the server takes the download to mean that there is a copy. */
export async function downloadKey(path: string, options: ClientOptions): Promise<void> {
  const { call } = await connectToPlanedeck(options);
  const file = await open(path, 'wx', 0o600).catch((error: NodeJS.ErrnoException) => {
    const fault = error.code === 'EEXIST' ? 'It exists already, and may hold another key.' : `${messageOf(error)}.`;
    throw new AppError('Invalid', `The key cannot be saved as ${path}. ${fault} Choose another name.`);
  });
  try {
    await file.writeFile((await call('POST /snapshot-key/downloads', {})).text);
    await file.sync();
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  } finally {
    await file.close();
  }
  const advice =
    "It decrypts every tenant's snapshots. Keep it outside the management cluster, and apart from the store.";
  print(options.output, { file: path }, `The key is in ${path}. ${advice}`);
}

export async function listStoredSnapshots({ namespace, ...options }: ClientOptions): Promise<void> {
  const { call } = await connectToPlanedeck(options);
  const found = await call('GET /stored-snapshots', { query: { namespace } });
  const { items, unreadable, unreadableCount, off } = found;
  if (off) throw new AppError('SnapshotsOff', off);
  for (const fault of unreadable) note(fault);
  if (unreadableCount > unreadable.length)
    note(`${count(unreadableCount - unreadable.length)} more files cannot be used.`);
  if (items.length === 0 && !options.output)
    return note('The store has no snapshots other than those that Planedeck already lists.');
  const rows = items.map((each) => [
    each.id,
    each.namespace || '-',
    each.controlPlane || '-',
    each.clusterPath,
    each.takenAt,
    storedState(each),
    each.purpose ? PURPOSE_NAMES[each.purpose] : '-',
    each.settings ? describeSettings(each.settings) : '-',
  ]);
  const heading = ['ID', 'NAMESPACE', 'NAME', 'PATH', 'TAKEN', 'STATE', 'WHY', 'SETTINGS'];
  print(options.output, found, table([heading, ...rows]));
}

export async function adoptSnapshot(
  id: string,
  options: ClientOptions & { namespace: string; dryRun?: boolean; yes?: boolean },
): Promise<void> {
  const { call } = await connectToPlanedeck(options);
  const { namespace, output, yes } = options;
  const send = (query: PlanQuery): Promise<Planned<Adoption>> =>
    call('POST /stored-snapshots/{id}/adopt', { params: { id }, body: { namespace }, query });
  const preview = await send({ dryRun: true });
  if (options.dryRun) {
    showPlan(preview.plan);
    return print(output, preview, 'This was a dry run, so nothing was changed.');
  }
  const asking = { question: `Give the snapshot ${id} to ${namespace}?`, yes };
  const adopted = await applyPlan(preview.plan, asking, (confirm) => send({ confirm }));
  print(output, adopted, describeAdoption(adopted));
}
