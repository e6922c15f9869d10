import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { AppError, isAppError, messageOf } from '@/lib/errors';
import { checkMappingSize } from '@/lib/migration/mapping/read';
import { say } from './output';

export function fileError(error: unknown): never {
  throw isAppError(error) ? error : new AppError('Invalid', messageOf(error));
}

/** Counts as it reads, since a pipe has no size to ask for. */
export async function readMappingFile(file: string | undefined): Promise<Uint8Array | undefined> {
  if (!file) return undefined;
  const chunks: Buffer[] = [];
  const stream = createReadStream(file);
  try {
    for await (const chunk of stream) {
      checkMappingSize(stream.bytesRead);
      chunks.push(chunk as Buffer);
    }
  } catch (error) {
    fileError(error);
  }
  return Buffer.concat(chunks);
}

export async function confirm(question: string, yes = false): Promise<void> {
  if (yes) return say(`${question} yes`);
  if (!process.stdin.isTTY) throw new AppError('Invalid', `${question} There is no terminal to ask on, so pass --yes.`);
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`${question} Type "yes": `).catch(() => '');
  terminal.close();
  if (answer.trim().toLowerCase() !== 'yes') throw new AppError('Invalid', 'Not confirmed, so nothing was changed.');
}
