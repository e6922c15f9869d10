import { createReadStream } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { decodeText } from '@/lib/files/text';
import { readBackup, type Backup } from '@/lib/migration/backup';
import { checkMappingSize } from '@/lib/migration/mapping/read';
import { cannot } from './files';

/** Counts as it reads, since a pipe has no size to ask for. */
export async function readMappingFile(file: string): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  const stream = createReadStream(file);
  try {
    for await (const chunk of stream) {
      checkMappingSize(stream.bytesRead);
      chunks.push(chunk as Buffer);
    }
  } catch (error) {
    cannot('read', file)(error);
  }
  return Buffer.concat(chunks);
}

export async function readBackupFile(file: string): Promise<Backup> {
  return readBackup(decodeText(await readFile(file).catch(cannot('read', file))));
}

/** Never over an existing file, which may be the only copy of another backup. */
export function writeBackupFile(file: string, text: string): Promise<void> {
  return writeFile(file, text, { mode: 0o600, flag: 'wx' }).catch(cannot('write', file));
}

export function writeManifestsFile(file: string, text: string): Promise<void> {
  return writeFile(file, text).catch(cannot('write', file));
}
