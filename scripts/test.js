import { ensureBrowser } from './browser.js';
import { ensureBuild, run } from './setup.js';

await ensureBuild();
process.env.PLANEDECK_BROWSER = await ensureBrowser();

run('prettier', ['--check', '.']);
run('eslint', ['--max-warnings=0', '.']);
run('tsc', []);
run('vitest', ['run', '--project=unit']);
run('vitest', ['run', '--project=integration']);
run('playwright', ['test', '--grep-invert=@slow']);
