import { Command, InvalidArgumentError, Option } from 'commander';
import { LEVELS } from '@/lib/access/levels';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import { AppError, isAppError } from '@/lib/errors';
import { CODES } from '@/lib/problems/catalogue';
import { flag, parseNonEmpty } from '../options';
import type { ServerOptions } from './connection';
import { create, list, remove } from './control-planes';
import { credential } from './credential';
import { login, logout } from './login';

/** What a script can tell from the exit status. Anything else is 1. */
const EXIT_CODES: Record<number, number> = { 400: 2, 413: 2, 422: 2, 401: 3, 403: 3, 404: 4, 409: 5, 429: 6, 503: 6 };

export function exitCodeOf(error: unknown): number | undefined {
  // A newer server may have codes that this release lacks.
  return isAppError(error) ? (EXIT_CODES[CODES[error.code]?.status] ?? 1) : undefined;
}

/** These talk to a Planedeck, and not to Kubernetes. */
export function clientCommands(): Command[] {
  const name = ['<name>', "the control plane's name, or NAMESPACE/NAME"] as const;
  const level = (description: string): Option => flag('--level <level>', description).choices(LEVELS);
  return [
    new Command('login')
      .description('sign in to a Planedeck, through the browser or with a token')
      .argument('<url>', "the dashboard's URL", parseServer)
      .addOption(tokenFlag('a Kubernetes token, in place of the browser; "-" reads it from standard input'))
      .addOption(outputFlag())
      .action(login),
    new Command('logout')
      .description('end the saved login, and revoke the tokens that kubectl has from it')
      .addOption(serverFlag())
      .action(logout),
    asClient('list', 'list the control planes that you can see', 'all').action(list),
    withWait(asClient('create', 'create a control plane; doing so again succeeds').argument(...name), 'it is Ready')
      .addOption(flag('--class <name>', 'its class'))
      .addOption(flag('--blueprint <name[/variant]>', 'the blueprint to make it from'))
      .action(onOne(create)),
    withWait(asClient('delete', 'delete a control plane').argument(...name), 'it is gone')
      .addOption(flag('--yes', 'do not ask, even on a terminal'))
      .addOption(flag('--ignore-not-found', 'succeed if there is no such control plane'))
      .action(onOne(remove)),
    asClient(
      'kubeconfig',
      'add a control plane to your kubeconfig, with access that renews itself',
      'the one that has it',
    )
      .argument(...name)
      .addOption(level('the level of access (default: the highest that you have)'))
      .addOption(
        flag('--kubeconfig <file>', 'the file to add it to (default: the first in $KUBECONFIG, then ~/.kube/config)'),
      )
      // Loaded here, so that the plugin does not pay for a YAML parser.
      .action(onOne(async (its, options) => (await import('./kubeconfig')).kubeconfig(its, options))),
    new Command('credential')
      .description('print a token for kubectl, which runs this by itself')
      .argument('<name>', "the control plane's name")
      .addOption(flag('-n, --namespace <name>', 'its namespace').makeOptionMandatory())
      .addOption(serverFlag().makeOptionMandatory())
      .addOption(tokenFlag())
      .addOption(level('the level of access').makeOptionMandatory())
      .action(credential),
  ].map((command) => command.exitOverride(({ exitCode }) => process.exit(exitCode && 2)));
}

const serverFlag = (): Option =>
  flag('--server <url>', "the dashboard's URL (default: that of the last login)").argParser(parseServer);
const tokenFlag = (description = 'a Kubernetes token (default: the saved login)'): Option =>
  flag('--token <token>', description).argParser((token) => parseNonEmpty(token).trim());
const outputFlag = (): Option => flag('-o, --output <format>', 'print the result for a program').choices(['json']);

function asClient(name: string, description: string, usualNamespace = 'your only one'): Command {
  return new Command(name)
    .description(description)
    .addOption(flag('-n, --namespace <name>', `the namespace (default: ${usualNamespace})`).argParser(parseNonEmpty))
    .addOption(serverFlag())
    .addOption(tokenFlag())
    .addOption(outputFlag());
}

/** Takes `NAMESPACE/NAME` too, as these commands print it. */
function onOne<Options extends ServerOptions>(
  action: (name: string, options: Options) => Promise<void>,
): typeof action {
  return (given, options) => {
    const [, namespace, name = given] = /^([^/]+)\/([^/]+)$/.exec(given) ?? [];
    if (namespace && options.namespace && namespace !== options.namespace)
      throw new AppError('Invalid', `${given} is not in the namespace ${options.namespace}. Give the namespace once.`);
    return action(name, { ...options, namespace: namespace ?? options.namespace });
  };
}

function withWait(command: Command, until: string): Command {
  return command
    .addOption(flag('--wait', `wait until ${until}`))
    .addOption(flag('--timeout <duration>', 'how long to wait').argParser(parseDuration).default(600, '10m'));
}

/** In seconds. */
function parseDuration(value: string): number {
  const [, amount, unit = ''] = /^(\d{1,6})([smhd])$/.exec(value) ?? [];
  const size = { s: 1, m: 60, h: 3600, d: 86_400 }[unit];
  if (!size) throw new InvalidArgumentError('It must be a number and a unit, such as 90s, 10m or 2h.');
  return Number(amount) * size;
}

/** The address of any page will do. */
function parseServer(value: string): string {
  const url = parseHttpUrl(value);
  if (!url) throw new InvalidArgumentError('It must be an http(s) URL such as https://planedeck.example.com.');
  return url.origin;
}
