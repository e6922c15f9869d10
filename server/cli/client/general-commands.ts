import { Argument, InvalidArgumentError, type Command } from 'commander';
import type { Method } from '@/lib/contract/call';
import { flag, newCommand } from '../options';
import type { ApiOptions } from './api';
import { asPlatform } from './flags';

const METHODS: Method[] = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'];
const SHELLS = ['bash', 'zsh', 'fish'] as const;

/** Both load their code only when they run, since it builds all the contract's schemas. */
export function generalCommands(): Command[] {
  return [
    asPlatform('api', 'make any call of the API and print its reply, or with no arguments list the calls')
      .addArgument(new Argument('[method]', 'GET, POST, PUT, PATCH or DELETE').choices(METHODS).argParser(parseMethod))
      .argument('[path]', 'under /api/v1, with any query, such as "/findings?severity=critical"')
      .addOption(flag('-d, --data <body>', 'the body: JSON, "@FILE", or "@-" for standard input'))
      .addOption(flag('--explain', 'show what the call takes, and do not make it'))
      .addOption(flag('--yes', 'do not ask, even if its plan erases something'))
      .action(async (method: Method | undefined, path: string | undefined, options: ApiOptions) =>
        (await import('./api')).api(method, path, options),
      ),
    newCommand('completion', 'print the script that completes commands and flags in a shell', [])
      .addArgument(new Argument('<shell>', 'bash, zsh or fish').choices(SHELLS))
      .action(async (shell: (typeof SHELLS)[number], { output }: { output?: 'json' }, command: Command) =>
        (await import('./completion')).completion(command.parent ?? command, shell, output),
      ),
  ];
}

function parseMethod(value: string): Method {
  const method = METHODS.find((each) => each === value.toUpperCase());
  if (method) return method;
  throw new InvalidArgumentError(
    `Give one of ${METHODS.join(', ')} before the path, as in "planedeck api GET /tenants".`,
  );
}
