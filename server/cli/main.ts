import { clientCommands, exitCodeOf } from './client/commands';
import { run } from './run';

// kubectl runs a client command at each call, so the rest is a bundle of its own, which those never load.
const commands = clientCommands();
if (commands.some((command) => command.name() === process.argv[2])) await run(commands, exitCodeOf);
else await import(new URL('planedeck-full.js', import.meta.url).href);
