import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { MAX_ADDON_BYTES } from '@/lib/addons/limits';
import { readAddon } from '@/lib/addons/read';
import { inOwnFile, readManifests } from './addon-files';

const root = mkdtempSync(join(tmpdir(), 'addon-files-'));
afterAll(() => rmSync(root, { recursive: true }));

function folder(files: Record<string, string | Buffer>): string {
  const path = mkdtempSync(join(root, 'case-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), content);
  }
  return path;
}

const yaml = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}`;

/** As the server would read what the CLI sends. */
async function namesIn(path: string): Promise<string[]> {
  const manifests = await readManifests([path]);
  try {
    return readAddon({ name: 'any', files: [{ bytes: Buffer.from(manifests.text) }] }).map(({ name }) => name);
  } catch (error) {
    throw inOwnFile(error, manifests);
  }
}

it('reads a folder of files as people save them, and leaves out hidden and other files', async () => {
  const path = folder({
    'a.json': JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'json' } }, null, '\t'),
    'b.YML': Buffer.from(`\ufeff---\r\n${yaml('windows').replaceAll('\n', '\r\n')}\r\n`, 'utf16le'),
    'deeper/c.yaml': `\ufeff${yaml('first')}\n---\n${yaml('second')}\n---\n`,
    '.github/ci.yaml': 'on: push',
    'README.md': '# Notes',
  });
  expect(await namesIn(path)).toEqual(['json', 'windows', 'first', 'second']);
});

it.each([
  [{ 'a.yaml': `${yaml('a')}\n`, 'b.yaml': `${yaml('b')}\n---\nkind: Secret` }, /b\.yaml, line 6: this object needs/],
  [{ 'a.yaml': yaml('a'), 'b.yaml': yaml('a') }, /b\.yaml, line 1: .* given twice/],
  [{ 'a.yaml': yaml('a'), 'b.yaml': '\n' }, /b\.yaml is empty/],
  [{ 'a.yaml': Buffer.from([0x61, 0xe9]) }, /a\.yaml: Line 1: this is not UTF-8/],
  [{ 'a.yaml': '#'.repeat(MAX_ADDON_BYTES), 'b.yaml': yaml('b') }, /over the limit of 8 MB/],
  [{ 'Chart.yaml': 'name: tools', 'templates/a.yaml': yaml('a') }, /is a Helm chart/],
  [{ 'notes.txt': '' }, /has no \.yaml, \.yml or \.json file/],
])('refuses folder %#, and names the file', (files, refusal) =>
  expect(namesIn(folder(files))).rejects.toThrow(refusal),
);
