import { ensureBrowser } from './browser.js';
import { ensureDependencies, run } from './setup.js';

// The image makes its own build.
await ensureDependencies();
process.env.PLANEDECK_BROWSER = await ensureBrowser();

run('vitest', ['run', '--project=image', ...process.argv.slice(2)]);
