import { Command } from 'commander';
import { AppError } from '@/lib/errors';

/** These act on a Kubernetes cluster, and only the whole program has them. */
const SERVER_COMMANDS = ['sandbox', 'serve', 'install', 'migrate', 'recover', 'relink', 'audit', 'doctor'];

/** What the client's own package has in their place. */
export function absentCommands(): Command[] {
  return SERVER_COMMANDS.map((name) =>
    new Command(name)
      .description('not available in this package, which is only the client')
      .helpOption(false)
      .allowUnknownOption()
      .allowExcessArguments()
      .action(() => {
        throw new AppError(
          'Invalid',
          `This is only the client, which has no "${name}". The whole program is in Planedeck's container image. ` +
            `To install it here, run "npm install && npm pack" in Planedeck's source, and "npm install --global" on the resulting file.`,
        );
      }),
  );
}
