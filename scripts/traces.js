import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Next.js traces its image optimiser too, which next.config.js turns off. It is native code, and 20 MB. */
const IMAGE_OPTIMISER = /^node_modules\/(sharp|@img)\//;

/**
 * The files of other packages that Next.js needs to serve the pages, by the traces that its build has left.
 * @param {string} root
 * @returns {string[]} paths from the root
 */
export function tracedFiles(root) {
  const pages = readdirSync(join(root, '.next/server'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.nft.json'))
    .map((name) => join('.next/server', name));
  const files = ['.next/next-server.js.nft.json', ...pages].flatMap((trace) => {
    /** @type {{ files: string[] }} */
    const traced = JSON.parse(readFileSync(join(root, trace), 'utf8'));
    return traced.files.map((file) => join(dirname(trace), file));
  });
  return [...new Set(files)].filter((file) => file.startsWith('node_modules/') && !IMAGE_OPTIMISER.test(file));
}
