import { ensureBuild } from './setup.js';

await ensureBuild();

// `npm start -- --port 0` gives flags to the sandbox, and `npm start -- serve` runs another command.
if (process.argv[2]?.startsWith('-') ?? true) process.argv.splice(2, 0, 'sandbox');
// In this process, so that signals reach it directly.
await import(new URL('../dist/planedeck.js', import.meta.url).href);
