import { Command } from 'commander';
import { isAppError } from '@/lib/errors';
import { description, version } from '@/package.json';
import { isKubeError } from '../kube/errors';
import { auditCommand } from './audit';
import { doctorCommand } from './doctor';
import { installCommand } from './install';
import { migrateCommand } from './migrate';
import { note } from './output';
import { relinkCommand } from './relink';
import { sandboxCommand } from './sandbox';
import { serveCommand } from './serve';

const program = new Command('planedeck').description(description).version(version);
for (const command of [
  sandboxCommand(),
  serveCommand(),
  installCommand(),
  migrateCommand(),
  relinkCommand(),
  auditCommand(),
  doctorCommand(),
]) {
  program.addCommand(command.showHelpAfterError('Add --help to see the flags.'));
}

try {
  await program.parseAsync();
} catch (error) {
  const expected = isAppError(error) || isKubeError(error);
  note(`planedeck: ${expected ? error.message : error instanceof Error ? error.stack : String(error)}`);
  process.exitCode = 1;
}

// Kept-alive connections would hold the process open. The empty write waits for piped output to drain.
process.stdout.write('', () => process.exit());
