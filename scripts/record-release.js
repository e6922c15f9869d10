import { cliBundle, ensureDependencies, run } from './setup.js';

await ensureDependencies();
const { build } = await import('esbuild');
await build({ ...cliBundle('production', 'record'), entryPoints: { record: 'test/released/record.ts' } });
run(process.execPath, ['dist/record.js', ...process.argv.slice(2)]);
