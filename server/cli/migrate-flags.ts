import { InvalidArgumentError, type Command, type Option } from 'commander';
import { z } from 'zod';
import { validate } from '@/lib/schemas/validate';
import { messageOf } from '@/lib/errors';
import { scopeRequest, type ScopeBody } from '@/lib/migration/requests';
import { NAMING_PROFILES } from '@/lib/schemas/enums';
import type { ClusterOptions } from '../kube/clients';
import { withNamingFlags, type NamingOptions } from './kplane-flags';
import { flag, parseNonEmpty, withClusterFlags } from './options';

export interface MigrateOptions
  extends ClusterOptions, NamingOptions, Pick<ScopeBody, 'defaultNamespace' | 'operatorImage' | 'acknowledge'> {
  mapping?: string;
  yes?: boolean;
}

/** `plan`, `run` and `rollback` all take these, so that one command line serves for the three. */
export function withMigrateFlags(command: Command): Command {
  const { defaultNamespace, operatorImage, acknowledge } = scopeRequest.shape;
  const mapping = 'CSV, YAML or JSON that gives control planes their namespaces';
  const rest = 'for the control planes that the mapping leaves out';
  const image = 'the namespaced operator to start afterwards (default: leave it stopped)';
  const collectCodes = (value: string, previous: string[] = []): string[] =>
    checkedBy(acknowledge)([...previous, ...value.split(',').map((code) => code.trim())]);
  return withNamingFlags(withClusterFlags(command), NAMING_PROFILES[0])
    .addOption(flag('--mapping <file>', mapping).argParser(parseNonEmpty))
    .addOption(flag('--default-namespace <name>', rest).argParser<string>(checkedBy(defaultNamespace)))
    .addOption(flag('--operator-image <image>', image).argParser<string>(checkedBy(operatorImage)))
    .addOption(
      flag('--acknowledge <code>', 'lift a blocker that asks for your word; repeatable').argParser(collectCodes),
    )
    .addOption(yesFlag());
}

export const yesFlag = (): Option => flag('--yes', 'do not ask for confirmation');

export const idFlag = (): Option =>
  flag('--id <id>', 'the migration (default: the unfinished one, else the last change of scope)').argParser(
    parseNonEmpty,
  );

/** Holds a flag to the rule that the API has for the same field. */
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
