import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { writeBackup } from '@/lib/migration/backup';
import { removeDirectory, scratchDirectory } from '@/test/support/cli';
import { readBackupFile, readMappingFile, writeBackupFile } from './migrate-files';

const directory = scratchDirectory();
const file = join(directory, 'backup.json');
const layout = { crds: [], objects: [], ownerships: [], routes: [], claims: [], grants: [], namespaces: [] };
const contents = { from: layout, to: layout, secrets: [], managementNamespaces: [] };
const backup = { id: 'a', kind: 'move', takenAt: '', cluster: '', ...contents, note: 'é\r\n' };
afterAll(() => removeDirectory(directory));

test.each([
  ['as it was written', writeBackup(backup)],
  ['with a BOM and CRLF', `\ufeff${writeBackup(backup).replaceAll('\n', '\r\n')}`],
  ["as PowerShell's UTF-16", Buffer.from(`\ufeff${writeBackup(backup)}`, 'utf16le')],
])('a backup is read %s', async (_, content) => {
  writeFileSync(file, content);
  expect(await readBackupFile(file)).toEqual(backup);
});

test('an error names the file and the cause, and no backup is overwritten', async () => {
  await expect(readMappingFile(directory)).rejects.toThrow(
    `Cannot read ${directory}: illegal operation on a directory.`,
  );
  await expect(readBackupFile(`${file}.absent`)).rejects.toThrow(`${file}.absent: no such file or directory.`);
  writeFileSync(file, 'earlier');
  await expect(writeBackupFile(file, 'later')).rejects.toThrow(`Cannot write ${file}: file already exists.`);
  expect(readFileSync(file, 'utf8')).toBe('earlier');
});
