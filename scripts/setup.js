/* The scripts are JavaScript and import no package at the top, because they run before anything is installed. */
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildClient } from './client-package.js';
import { writeLicences } from './licences.js';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

const SOURCES = [
  'app',
  'components',
  'lib',
  'server',
  'scripts/setup.js',
  'next.config.js',
  'package.json',
  'package-lock.json',
];

process.env.NEXT_TELEMETRY_DISABLED = '1';

/**
 * Runs a program in the project's folder, and tells whether it succeeded.
 * @param {string} program
 * @param {string[]} args
 * @param {1 | 2} [output] where its standard output goes: set-up uses 2, to stay out of what a command pipes on
 * @returns {boolean}
 */
export function attempt(program, args, output = 1) {
  const local = join(ROOT, 'node_modules', '.bin', program);
  return spawnSync(existsSync(local) ? local : program, args, { cwd: ROOT, stdio: [0, output, 2] }).status === 0;
}

/**
 * The same, but a failure ends the script.
 * @param {string} program
 * @param {string[]} args
 * @param {1 | 2} [output]
 * @returns {void}
 */
export function run(program, args, output) {
  if (attempt(program, args, output)) return;
  console.error(`Failed: ${[program, ...args].join(' ')}`);
  process.exit(1);
}

/**
 * Does the work unless `stamp` shows that it was done for these same inputs.
 * @param {string} stamp
 * @param {string[]} inputs files and folders
 * @param {() => unknown} work
 * @returns {Promise<void>}
 */
async function unlessDone(stamp, inputs, work) {
  const hash = createHash('sha256');
  for (const input of inputs.map((name) => join(ROOT, name))) {
    const names = statSync(input).isDirectory()
      ? readdirSync(input, { recursive: true, encoding: 'utf8' }).sort()
      : [''];
    for (const name of names.filter((each) => !each.endsWith('.test.ts'))) {
      if (statSync(join(input, name)).isFile()) hash.update(name).update(readFileSync(join(input, name)));
    }
  }
  const digest = hash.digest('hex');
  const file = join(ROOT, stamp);
  if (existsSync(file) && readFileSync(file, 'utf8') === digest) return;
  await work();
  writeFileSync(file, digest);
}

/** @returns {Promise<void>} */
export function ensureDependencies() {
  return unlessDone('node_modules/.planedeck-installed', ['package-lock.json'], () => {
    console.error('Installing dependencies.');
    run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], 2);
  });
}

/**
 * How esbuild makes the whole CLI, with only Next.js left outside, and its worker thread. The client's files are made
 * with the same settings.
 * @param {'production' | 'development'} mode
 * @param {string} name of the file in `dist`, without its ending
 * @returns {import('esbuild').BuildOptions}
 */
export function cliBundle(mode, name) {
  const banner = [
    '#!/usr/bin/env node',
    "import { createRequire as createBundleRequire } from 'node:module';",
    'const require = createBundleRequire(import.meta.url);',
    `process.env.NODE_ENV = '${mode}';`,
    "process.env.NEXT_TELEMETRY_DISABLED = '1';",
  ];
  return {
    absWorkingDir: ROOT,
    entryPoints: { [name]: 'server/cli/full.ts', 'import-worker': 'server/import/worker.ts' },
    outdir: 'dist',
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'esm',
    external: ['next'],
    // node-fetch wants only URL from it, and it loads punycode, for which Node 22 prints a warning at every start.
    alias: { 'whatwg-url': 'node:url' },
    // Node keeps a program's text in memory, and at two bytes a character if a comment or a pattern in it is not Latin-1.
    minifyWhitespace: mode === 'production',
    lineLimit: 160,
    banner: { js: banner.join('\n') },
    logLevel: 'warning',
  };
}

/** @returns {Promise<void>} */
export async function ensureBuild() {
  await ensureDependencies();
  await buildIfChanged();
}

/** @returns {Promise<void>} */
export async function buildIfChanged() {
  await unlessDone('.next/planedeck-built', SOURCES, () => {
    console.error('Building Planedeck.');
    run('next', ['build'], 2);
  });
  const { build } = await import('esbuild');
  const options = cliBundle('production', 'planedeck-full');
  const { define, inputs } = await buildClient(options, join(ROOT, 'dist'));
  const { metafile } = await build({ ...options, define, metafile: true });
  await unlessDone('dist/.licensed', [...SOURCES, 'scripts/licences.js', 'scripts/traces.js'], () =>
    writeLicences(ROOT, [...inputs, ...Object.keys(metafile.inputs)]),
  );
}
