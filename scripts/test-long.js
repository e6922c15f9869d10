import { ensureBrowser } from './browser.js';
import './many-servers.js';
import { attempt, ensureBuild } from './setup.js';

await ensureBuild();
process.env.PLANEDECK_BROWSER = await ensureBrowser({ light: true });

const passed = [
  attempt('vitest', ['run', '--project=long']),
  attempt('playwright', ['test', '--grep=@long', '--timeout=360000']),
];
process.exitCode = passed.includes(false) ? 1 : 0;
