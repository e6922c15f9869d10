import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { tracedFiles } from './traces.js';

const LEGAL_FILE = /^(licen[sc]es?|copying|notice)([.-](?![cm]?[jt]s$).*)?$/i;
const OPENING_COMMENT = /^(?:["']use strict["'];\s*)?((?:\/\/.*\r?\n)+|\/\*[^]*?\*\/)/;
const VENDORED = 'node_modules/next/dist/compiled';

/**
 * Writes the licences of what the package bundles and the image copies. Next.js must have built the pages.
 * @param {string} root
 * @param {string[]} bundled the files that went into the bundles in `dist`
 * @returns {Promise<void>}
 */
export async function writeLicences(root, bundled) {
  const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  // Next.js compiles its own copies of these into the pages.
  const framework = Object.keys(dependencies).map((name) => `node_modules/${name}/package.json`);
  const files = [...bundled, ...framework, ...(await pageInputs(root)), ...tracedFiles(root)];
  writeFileSync(join(root, 'dist/THIRD-PARTY-LICENSES.txt'), licencesOf(root, files, vendoredPackages(root)));
}

/**
 * The files that the pages import. Turbopack leaves no such list, so esbuild follows the same imports.
 * @param {string} root
 * @returns {Promise<string[]>} paths from the root
 */
async function pageInputs(root) {
  const { build } = await import('esbuild');
  const entryPoints = readdirSync(join(root, 'app'), { recursive: true, encoding: 'utf8' })
    .filter((name) => /(?<!\.test)\.tsx?$/.test(name))
    .map((name) => join('app', name));
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints,
    outdir: 'unwritten',
    write: false,
    metafile: true,
    bundle: true,
    splitting: true,
    format: 'esm',
    conditions: ['style'],
    external: ['next', 'node:*', '*.woff2'],
    logLevel: 'error',
  });
  return Object.keys(metafile.inputs);
}

/**
 * Next.js carries copies of other packages, and compiles some into its runtime and the pages without saying which.
 * So these are all of the copies that have a licence of their own.
 * @param {string} root
 * @returns {string[]} folders
 */
function vendoredPackages(root) {
  const files = readdirSync(join(root, VENDORED), { recursive: true, encoding: 'utf8' });
  const folders = files.filter((file) => LEGAL_FILE.test(basename(file))).map((file) => join(VENDORED, dirname(file)));
  return [...new Set(folders)];
}

/**
 * The text that credits the packages that these files belong to. Packages with the same licence text share an entry.
 * @param {string} root
 * @param {string[]} files paths from the root
 * @param {string[]} [others] the folders of further packages
 * @returns {string}
 */
export function licencesOf(root, files, others = []) {
  const folders = files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  /** @type {Map<string, Set<string>>} */
  const titlesByText = new Map();
  for (const folder of [...new Set([...folders, ...others])].sort()) {
    const { title, text } = readPackage(root, folder, files);
    titlesByText.set(text, (titlesByText.get(text) ?? new Set()).add(title));
  }
  const entries = [...titlesByText].map(([text, titles]) => `${[...titles].join('\n')}\n\n${text}\n`);
  const preface = 'Planedeck includes parts of the following packages, under these licences.\n';
  return [preface, ...entries].join(`\n${'='.repeat(80)}\n`);
}

/**
 * @param {string} root
 * @param {string} folder
 * @param {string[]} files
 * @returns {{ title: string, text: string }}
 */
function readPackage(root, folder, files) {
  const manifest = join(root, folder, 'package.json');
  /** @type {{ version?: string, license?: string, author?: string | { name: string } }} */
  const { version, license, author } = existsSync(manifest) ? JSON.parse(readFileSync(manifest, 'utf8')) : {};
  const texts = readdirSync(join(root, folder), { withFileTypes: true })
    .filter((entry) => entry.isFile() && LEGAL_FILE.test(entry.name))
    .map(({ name }) =>
      readFileSync(join(root, folder, name), 'utf8')
        .replaceAll('\r\n', '\n')
        .trim(),
    );
  const name = folder.replace(/^.*node_modules\//, '');
  const title = [name, version, license && `(${license})`].filter(Boolean).join(' ');
  if (texts.length > 0) return { title, text: texts.join('\n\n') };
  if (!license) throw new Error(`${folder} states no licence, so Planedeck cannot bundle it.`);

  // The bundler strips the comments, which are then the only notices that there are.
  const notices = files
    .filter((file) => file.startsWith(`${folder}/`))
    .flatMap((file) => OPENING_COMMENT.exec(readFileSync(join(root, file), 'utf8'))?.[1]?.trim() ?? [])
    .filter((comment) => /copyright/i.test(comment));
  const by = author ? ` Its author is ${typeof author === 'string' ? author : author.name}.` : '';
  const declared = `The package declares the licence ${license}, and has no file with its text.${by}`;
  return { title, text: [declared, ...new Set(notices)].join('\n\n') };
}
