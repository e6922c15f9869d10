import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cliBundle, ensureDependencies, ROOT } from './setup.js';

/**
 * A failure is left for the sandbox to meet again, and to report.
 * @returns {Promise<void>}
 */
async function fetchKubernetes() {
  const { build } = await import('esbuild');
  await build({ ...cliBundle('production', ''), entryPoints: { binaries: 'server/sandbox/binaries.ts' } });
  const { resolveBinaries } = await import(new URL('../dist/binaries.js', import.meta.url).href);
  const life = new AbortController();
  const interrupt = () => life.abort();
  process.once('SIGINT', interrupt);
  await resolveBinaries({ say: console.error, signal: life.signal }).catch(() => undefined);
  process.off('SIGINT', interrupt);
  if (life.signal.aborted) process.exit(130);
}

// `npm start -- --port 0` gives flags to the sandbox, and `npm start -- serve` runs another command.
if (process.argv[2]?.startsWith('-') ?? true) process.argv.splice(2, 0, 'sandbox');
const startsSandbox = process.argv[2] === 'sandbox' && !process.argv.some((word) => /^(-h|--help)$/.test(word));

await ensureDependencies();
const building = spawn(process.execPath, ['scripts/build.js'], { cwd: ROOT, stdio: ['ignore', 2, 2] });
const [[code]] = await Promise.all([once(building, 'close'), startsSandbox && fetchKubernetes()]);
if (code !== 0) process.exit(1);

// In this process, so that signals reach it directly.
await import(new URL('../dist/planedeck.js', import.meta.url).href);
