import { Command } from 'commander';
import { description, version } from '@/package.json';
import { withExitCodes } from './client/exit-codes';
import { messageFor } from './client/field-names';
import { note, reserveOutput } from './output';

/** Runs the command that was asked for, and ends the process. `exitCodeOf` is undefined for an error that is a bug. */
export async function run(commands: Command[], exitCodeOf: (error: unknown) => number | undefined): Promise<void> {
  const program = withExitCodes(new Command('planedeck').description(description).version(version));
  program.showHelpAfterError('"planedeck --help" lists the commands.');
  for (const command of commands) program.addCommand(command.showHelpAfterError('Add --help to see the flags.'));
  let running = program;
  program.hook('preAction', (_, command) => {
    running = command;
    if (command.getOptionValue('output') === 'json') reserveOutput();
  });

  try {
    await program.parseAsync();
  } catch (error) {
    const code = exitCodeOf(error);
    note(`planedeck: ${code === undefined && error instanceof Error ? error.stack : messageFor(running, error)}`);
    process.exitCode = code ?? 1;
  }
  // Kept-alive connections would hold the process open. The empty write waits for piped output to drain.
  process.stdout.write('', () => process.exit());
}
