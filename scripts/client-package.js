import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { licencesOf } from './licences.js';

/** kubectl's plugin, the other client commands, and what either needs to go through a proxy. */
const ENTRY_POINTS = {
  planedeck: 'server/cli/main.ts',
  'planedeck-client': 'server/cli/client-main.ts',
  'planedeck-proxied': 'server/cli/client/proxied.ts',
};

/**
 * Writes the client's bundles, and the package of them that the dashboard serves. Resolves to the constants that tell
 * the server's bundle which client this is, and to the files that went into it.
 * @param {import('esbuild').BuildOptions} options
 * @param {string} outdir
 * @returns {Promise<{ define: Record<string, string>, inputs: string[] }>}
 */
export async function buildClient(options, outdir) {
  const { build } = await import('esbuild');
  const root = options.absWorkingDir ?? '';
  const settings = { ...options, entryPoints: ENTRY_POINTS, outdir };
  const digest = createHash('sha256');
  for (const { contents } of (await build({ ...settings, write: false })).outputFiles) digest.update(contents);
  const define = { BUILT_CLIENT: JSON.stringify(digest.digest('hex').slice(0, 16)) };
  const { metafile } = await build({ ...settings, define, metafile: true });

  const { name, version, license, type, engines, bin } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  // With the whole program's name, so that installing either replaces the other and not just its link.
  const manifest = { name, version, description: "Planedeck's client", private: true, license, type, engines, bin };
  const bundles = Object.keys(metafile.outputs).map((path) => basename(path));
  const inputs = Object.keys(metafile.inputs);
  const files = {
    'package.json': `${JSON.stringify(manifest, null, 2)}\n`,
    LICENSE: readFileSync(join(root, 'LICENSE')),
    'THIRD-PARTY-LICENSES': licencesOf(root, inputs),
    ...Object.fromEntries(bundles.map((file) => [`dist/${file}`, readFileSync(join(outdir, file))])),
  };
  writeFileSync(join(outdir, 'planedeck.tgz'), gzipSync(tarOf(files), { level: 9 }));
  return { define, inputs };
}

/**
 * A ustar archive with no times or owners, so that the same code gives the same bytes. `npm pack` cannot make it,
 * because this runs inside `npm pack` and would inherit its flags.
 * @param {Record<string, string | Buffer>} files
 * @returns {Buffer}
 */
function tarOf(files) {
  const BLOCK = 512;
  /** @type {(value: number, width: number) => string} */
  const octal = (value, width) => `${value.toString(8).padStart(width - 1, '0')}\0`;
  const entries = Object.entries(files).flatMap(([name, content]) => {
    const bytes = Buffer.from(content);
    const header = Buffer.alloc(BLOCK);
    header.write(`package/${name}`);
    // The mode, the user, the group, the size, the time, room for the checksum, and the type.
    const fields = [
      octal(0o644, 8),
      octal(0, 8),
      octal(0, 8),
      octal(bytes.length, 12),
      octal(0, 12),
      ' '.repeat(8),
      '0',
    ];
    header.write(fields.join(''), 100);
    header.write(['ustar', '00'].join('\0'), 257);
    const checksum = header.reduce((sum, byte) => sum + byte, 0);
    header.write(octal(checksum, 7), 148);
    return [header, bytes, Buffer.alloc((BLOCK - (bytes.length % BLOCK)) % BLOCK)];
  });
  return Buffer.concat([...entries, Buffer.alloc(2 * BLOCK)]);
}
