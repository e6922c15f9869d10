import { isAppError } from '@/lib/errors';
import { isKubeError } from '../kube/errors';
import { clientCommands } from './client/commands';
import { auditCommand, doctorCommand } from './diagnose';
import { installCommand } from './install';
import { migrateCommand } from './migrate';
import { recoverCommand } from './recover';
import { relinkCommand } from './relink';
import { run } from './run';
import { sandboxCommand } from './sandbox';
import { serveCommand } from './serve';

await run(
  [
    sandboxCommand(),
    serveCommand(),
    installCommand(),
    migrateCommand(),
    recoverCommand(),
    relinkCommand(),
    auditCommand(),
    doctorCommand(),
    ...clientCommands(),
  ],
  (error) => (isAppError(error) || isKubeError(error) ? 1 : undefined),
);
