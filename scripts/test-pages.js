import { ensureBrowser } from './browser.js';
import './many-servers.js';
import { ensureBuild, run } from './setup.js';

await ensureBuild();
process.env.PLANEDECK_BROWSER = await ensureBrowser();

run('playwright', ['test', '--grep=@pages']);
