import type { Command } from 'commander';
import { clientCommands } from './client/commands';
import { auditCommand, doctorCommand } from './diagnose';
import { installCommand } from './install';
import { migrateCommand } from './migrate';
import { recoverCommand } from './recover';
import { relinkCommand } from './relink';
import { sandboxCommand } from './sandbox';
import { serveCommand } from './serve';

export const COMMAND_MAKERS: (() => Command | Command[])[] = [
  sandboxCommand,
  serveCommand,
  installCommand,
  migrateCommand,
  recoverCommand,
  relinkCommand,
  auditCommand,
  doctorCommand,
  clientCommands,
];
