/* Copies what the built package needs from node_modules into the given folder. deploy/Dockerfile runs this. */
import { cpSync, existsSync } from 'node:fs';
import { createRequire, Module } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { ROOT } from './setup.js';
import { tracedFiles } from './traces.js';

/**
 * Next.js does not trace how a custom server starts it, and that code computes some of its paths. So this starts it as
 * server/app/web-server.ts does, and notes each file that it resolves.
 * @returns {Promise<string[]>} paths from the root
 */
async function startUpFiles() {
  const loader = /** @type {{ _resolveFilename: (...args: unknown[]) => string }} */ (/** @type {unknown} */ (Module));
  const resolve = loader._resolveFilename;
  /** @type {string[]} */
  const files = [];
  loader._resolveFilename = (...args) => {
    const file = resolve.apply(loader, args);
    files.push(relative(ROOT, file));
    return file;
  };
  Object.assign(process.env, { NODE_ENV: 'production' });
  /** @type {typeof import('next').default} */
  const next = createRequire(import.meta.url)('next');
  await next({ dev: false, dir: ROOT, quiet: true }).prepare();
  return files.filter((file) => file.startsWith('node_modules/'));
}

const [target] = process.argv.slice(2);
if (!target) throw new Error('Name the folder that holds the unpacked package.');

const files = new Set([...tracedFiles(ROOT), ...(await startUpFiles())]);
// Node reads the package.json files above a module to find it.
for (const file of files) {
  for (let folder = dirname(file); folder !== '.'; folder = dirname(folder))
    if (existsSync(join(ROOT, folder, 'package.json'))) files.add(join(folder, 'package.json'));
}
for (const file of files) cpSync(join(ROOT, file), join(target, file), { recursive: true, dereference: true });
