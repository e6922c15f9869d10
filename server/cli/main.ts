import { credentialCommand } from './client/credential-command';
import { exitCodeOf, withExitCodes } from './client/exit-codes';
import { run } from './run';

// kubectl runs its plugin at each call, so every other command is in a bundle that the plugin never loads.
if (process.argv[2] === 'credential') await run([withExitCodes(credentialCommand())], exitCodeOf);
else await import(new URL('planedeck-client.js', import.meta.url).href);
