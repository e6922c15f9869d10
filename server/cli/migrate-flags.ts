import { InvalidArgumentError, type Option } from 'commander';
import { z } from 'zod';
import { messageOf } from '@/lib/errors';
import { scopeRequest, type ScopeBody } from '@/lib/migration/requests';
import { NAMING_PROFILES } from '@/lib/schemas/enums';
import { validate } from '@/lib/schemas/validate';
import type { ClusterOptions } from '../kube/clients';
import { namingFlags, type NamingOptions } from './kplane-flags';
import { flag, parseNonEmpty, clusterFlags } from './options';

export interface MigrateOptions
  extends ClusterOptions, NamingOptions, Pick<ScopeBody, 'defaultNamespace' | 'operatorImage' | 'acknowledge'> {
  mapping?: string;
  yes?: boolean;
}

/** `plan`, `run` and `rollback` all take these, so that one command line serves for the three. */
export function migrateFlags(): Option[] {
  const { defaultNamespace, operatorImage, acknowledge } = scopeRequest.shape;
  const mapping = 'a CSV, YAML or JSON file that assigns a namespace to each control plane';
  const rest = 'the namespace for control planes that are not in the mapping';
  const image = 'the namespaced operator to start afterwards (default: leave it stopped)';
  const collectCodes = (value: string, previous: string[] = []): string[] =>
    checkedBy(acknowledge)([...previous, ...value.split(',').map((code) => code.trim())]);
  return [
    ...clusterFlags(),
    ...namingFlags(NAMING_PROFILES[0]),
    flag('--mapping <file>', mapping).argParser(parseNonEmpty),
    flag('--default-namespace <name>', rest).argParser<string>(checkedBy(defaultNamespace)),
    flag('--operator-image <image>', image).argParser<string>(checkedBy(operatorImage)),
    flag(
      '--acknowledge <code>',
      'acknowledge the blocker with this code, so that the run can start; repeatable',
    ).argParser(collectCodes),
    yesFlag(),
  ];
}

export const yesFlag = (): Option => flag('--yes', 'do not ask for confirmation');

export const idFlag = (): Option =>
  flag('--id <id>', 'the migration (default: the unfinished one, or else the last migration to namespaces)').argParser(
    parseNonEmpty,
  );

/** Checks a flag against the rule that the API has for the same field. */
function checkedBy(schema: z.ZodType): <Value>(value: Value) => Value {
  return (value) => {
    try {
      validate(z.object({ It: schema }), { It: value });
      return value;
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  };
}
