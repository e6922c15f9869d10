import { ensureBrowser } from './browser.js';
import { ensureBuild, run } from './setup.js';

await ensureBuild();
process.env.PLANEDECK_BROWSER = await ensureBrowser({ light: true });

run('vitest', ['run', '--project=long']);
run('playwright', ['test', '--grep=@long', '--timeout=360000']);
