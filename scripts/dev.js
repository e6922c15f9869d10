import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { cliBundle, ensureDependencies, ROOT } from './setup.js';

/* Next.js reloads pages itself. An edit to what the CLI bundles restarts the sandbox. */

await ensureDependencies();
const { context } = await import('esbuild');
const bundle = join(ROOT, 'dist', 'dev.js');

/** @type {import('node:child_process').ChildProcess | undefined} */
let sandbox;

/** @returns {Promise<void>} */
async function stop() {
  if (sandbox?.exitCode === null && sandbox.kill('SIGTERM')) await once(sandbox, 'exit');
}

/** @type {import('esbuild').Plugin} */
const restart = {
  name: 'restart',
  setup: (build) =>
    build.onEnd(async ({ errors }) => {
      if (errors.length > 0) return;
      await stop();
      sandbox = spawn(process.execPath, [bundle, 'sandbox', ...process.argv.slice(2)], { stdio: 'inherit' });
    }),
};

const watcher = await context({ ...cliBundle('development', 'dev'), plugins: [restart] });
await watcher.watch();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => void watcher.dispose().then(stop));
