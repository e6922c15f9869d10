import { existsSync } from 'node:fs';
import { credentialCommand } from './client/credential-command';
import { exitCodeOf, withExitCodes } from './client/exit-codes';
import { WHOLE_PROGRAM } from './client/mismatch';
import { run } from './run';

// kubectl runs its plugin at each call, so every other command is in a bundle that the plugin never loads.
if (process.argv[2] === 'credential') await run([withExitCodes(credentialCommand())], exitCodeOf);
// A server would keep the client's bundle in memory for nothing.
else if (process.argv[2] === 'serve' && existsSync(WHOLE_PROGRAM)) await import(WHOLE_PROGRAM.href);
else await import(new URL('planedeck-client.js', import.meta.url).href);
