import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { removeDirectory, scratchDirectory } from '@/test/support/cli';
import { licencesOf } from './licences.js';

const root = scratchDirectory();
afterAll(() => removeDirectory(root));

/** Makes a package, and returns the path of its one module. */
function install(name, manifest, files = {}) {
  const all = { 'package.json': JSON.stringify(manifest), 'lib/index.js': '', ...files };
  for (const [file, content] of Object.entries(all)) {
    const path = join(root, 'node_modules', name, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
  return `node_modules/${name}/lib/index.js`;
}

test('each package is credited once, with its licence and notice, and a nested one as itself', () => {
  const outer = install(
    '@a/b',
    { version: '1.0.0' },
    { 'LICENSE.md': 'Terms', NOTICE: 'Notice', 'license.js': 'code' },
  );
  const inner = install('@a/b/node_modules/c', { version: '2.0.0', license: 'MIT' }, { licence: 'Other terms' });
  const twin = install('d', { version: '3.0.0' }, { COPYING: 'Other terms\r\n' });
  const [, ...entries] = licencesOf(root, ['server/own.ts', twin, outer, inner, outer]).split(/\n=+\n/);
  expect(entries).toEqual(['@a/b 1.0.0\n\nTerms\n\nNotice\n', 'c 2.0.0 (MIT)\nd 3.0.0\n\nOther terms\n']);
});

test('a package with no licence file is credited with what it declares and the notices in its code', () => {
  const code = '// Copyright Ada\n// All rights reserved.\nrun();\n';
  const file = install('bare', { license: 'BSD-3-Clause', author: { name: 'Ada' } }, { 'lib/index.js': code });
  expect(licencesOf(root, [file])).toMatch(/BSD-3-Clause.*author is Ada\.\n\n\/\/ Copyright Ada\n.*reserved\.\n$/);
});

test('a package that states no licence stops the build', () => {
  expect(() => licencesOf(root, [install('silent', {})])).toThrow('node_modules/silent states no licence');
});
