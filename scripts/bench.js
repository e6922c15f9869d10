import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ensureBrowser } from './browser.js';
import { cliBundle, ensureBuild, ROOT, run } from './setup.js';

const given = process.argv.slice(2);
const [name = '', ...args] = given[0]?.startsWith('--') ? ['fleet', ...given] : given;
const names = readdirSync(join(ROOT, 'bench')).flatMap((file) => /^(.+)\.ts$/.exec(file)?.[1] ?? []);
if (!names.includes(name)) {
  console.error(
    `Usage: npm run bench -- --size N [--no-soak] [--no-browser] [--beside FOLDER]\n       npm run bench -- ${names.join('|')}`,
  );
  process.exit(1);
}

await ensureBuild();
if (['clusters', 'everything', 'fleet', 'tenants'].includes(name))
  process.env.PLANEDECK_BROWSER = await ensureBrowser();
const { build } = await import('esbuild');
const bundle = cliBundle('production', 'bench');
const external = [...(bundle.external ?? []), '@playwright/test'];
await build({ ...bundle, entryPoints: { bench: `bench/${name}.ts` }, external });
run(process.execPath, ['dist/bench.js', ...args]);
