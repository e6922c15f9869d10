import { cliBundle, ensureDependencies, run } from './setup.js';

await ensureDependencies();
const { build } = await import('esbuild');
await build({ ...cliBundle('production', 'dist/record.js'), entryPoints: ['test/released/record.ts'] });
run(process.execPath, ['dist/record.js', ...process.argv.slice(2)]);
