import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { cliBundle, ensureDependencies, ROOT, run } from './setup.js';

const [name, ...args] = process.argv.slice(2);
const entry = `bench/${name}.ts`;
if (!existsSync(join(ROOT, entry))) {
  const names = readdirSync(join(ROOT, 'bench')).map((file) => file.replace(/\.ts$/, ''));
  console.error(`Usage: npm run bench -- ${names.join('|')}`);
  process.exit(1);
}

await ensureDependencies();
const { build } = await import('esbuild');
await build({ ...cliBundle('production', 'dist/bench.js'), entryPoints: [entry] });
run(process.execPath, ['dist/bench.js', ...args]);
