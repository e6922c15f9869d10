import { rename, writeFile } from 'node:fs/promises';

/** Whole or not at all, and for the owner's eyes only. */
export async function writePrivate(file: string, text: string): Promise<void> {
  const partial = `${file}.${process.pid}.partial`;
  await writeFile(partial, text, { mode: 0o600, flush: true });
  await rename(partial, file);
}

export function writePrivateJson(file: string, value: unknown): Promise<void> {
  return writePrivate(file, `${JSON.stringify(value, null, 2)}\n`);
}
