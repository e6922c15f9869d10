import { Command, InvalidArgumentError, type Option } from 'commander';
import { describeLevel, LEVELS } from '@/lib/access/levels';
import { durationRuleFor, parseDuration } from '@/lib/duration';
import { AppError } from '@/lib/errors';
import { labelFault } from '@/lib/kube/dns';
import { flag, newCommand, outputFlag, parseNonEmpty } from '../options';
import type { ServerOptions } from './connection';

/* What the client's commands have in common. */

export const NAME_ARGUMENT = ['<name>', "the control plane's name, or NAMESPACE/NAME"] as const;
export const TENANT_ARGUMENT = ['<tenant>', "the tenant's name", parseNonEmpty] as const;

export const dryRunFlag = (): Option => flag('--dry-run', 'only show the plan');
export const serverFlag = (): Option =>
  flag('--server <url>', "the dashboard's URL, or a saved login's name (default: the current login)").argParser(
    parseNonEmpty,
  );
export const tokenFlag = (description = 'a Kubernetes token (default: the saved login)'): Option =>
  flag('--token <token>', description).argParser((token) => parseNonEmpty(token).trim());
export const yesFlag = (): Option => flag('--yes', 'do not ask, even on a terminal');
export const levelFlag = (description: string): Option =>
  flag('--level <level>', `${description}. ${LEVELS.map(describeLevel).join(' ')}`).choices(LEVELS);

export function asClient(
  name: string,
  description: string,
  usualNamespace = 'your namespace, if you have only one',
): Command {
  return new Command(name)
    .description(description)
    .addOption(flag('-n, --namespace <name>', `the namespace (default: ${usualNamespace})`).argParser(parseNonEmpty))
    .addOption(serverFlag())
    .addOption(tokenFlag())
    .addOption(outputFlag());
}

/** For what belongs to no namespace. */
export function asPlatform(name: string, description: string): Command {
  return newCommand(name, description, [serverFlag(), tokenFlag()]);
}

/** Takes `NAMESPACE/NAME` too, as these commands print it. */
export function onOne<Rest extends unknown[]>(action: (name: string, ...rest: Rest) => Promise<void>): typeof action {
  return (given, ...rest) => {
    // Commander passes the further arguments, the options, and last the command.
    const options = rest.at(-2) as ServerOptions;
    const [, namespace, name = given] = /^([^/]+)\/([^/]+)$/.exec(given) ?? [];
    if (name.includes('/')) throw new AppError('Invalid', `"${given}" is neither NAME nor NAMESPACE/NAME.`);
    if (namespace && options.namespace && namespace !== options.namespace) {
      const isVariable = (rest.at(-1) as Command).getOptionValueSource('namespace') === 'env';
      const remedy = isVariable
        ? `That namespace comes from PLANEDECK_NAMESPACE, so add -n ${namespace}.`
        : 'Give the namespace once.';
      throw new AppError('Invalid', `${given} is not in the namespace ${options.namespace}. ${remedy}`);
    }
    options.namespace = namespace ?? options.namespace;
    return action(name, ...rest);
  };
}

export function withWait(command: Command, until: string): Command {
  return command
    .addOption(flag('--wait', `wait until ${until}`))
    .addOption(flag('--timeout <duration>', 'how long to wait').argParser(parseSeconds).default(600, '10m'));
}

export function parseSeconds(value: string): number {
  const seconds = /^0+[smhd]$/.test(value) ? 0 : parseDuration(value);
  if (seconds === undefined) throw new InvalidArgumentError(`It must be ${durationRuleFor(value)}.`);
  return seconds;
}

export function parseLoginName(value: string): string {
  const fault = labelFault(value);
  if (fault) throw new InvalidArgumentError(`It ${fault}.`);
  return value;
}
