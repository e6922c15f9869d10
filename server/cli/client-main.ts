import { existsSync } from 'node:fs';
import { clientCommands } from './client/commands';
import { exitCodeOf } from './client/exit-codes';
import { WHOLE_PROGRAM } from './client/mismatch';
import { absentCommands } from './client/absent';
import { run } from './run';

const commands = clientCommands();
// Completion has to see the server's commands too.
const asked = process.argv[2];
if (asked !== 'completion' && commands.some((command) => command.name() === asked)) await run(commands, exitCodeOf);
else if (existsSync(WHOLE_PROGRAM)) await import(WHOLE_PROGRAM.href);
else await run([...commands, ...absentCommands()], exitCodeOf);
