import { ensureBrowser } from './browser.js';
import './many-servers.js';
import { attempt, ensureBuild } from './setup.js';

await ensureBuild();
process.env.PLANEDECK_BROWSER = await ensureBrowser();

const passed = [attempt('vitest', ['run', '--project=crash']), attempt('playwright', ['test', '--grep=@slow'])];
process.exitCode = passed.includes(false) ? 1 : 0;
