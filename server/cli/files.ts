import { openAsBlob } from 'node:fs';
import { open } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import { AppError, isAppError, messageOf } from '@/lib/errors';

/** For `.catch`. Node's own message leads with a code, and does not always name the file. */
export function cannot(verb: 'read' | 'write', file: string): (error: unknown) => never {
  return (error) => {
    if (isAppError(error)) throw error;
    const cause = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
    throw new AppError('Invalid', `Cannot ${verb} ${file}: ${cause}.`);
  };
}

/** A file to send, which is read as it goes. `advice` is for a name that is not a regular file's. */
export async function openFile(file: string, advice: string): Promise<Blob> {
  // `openAsBlob` gives no reason when it fails.
  const handle = await open(file).catch(cannot('read', file));
  if (!(await handle.stat().finally(() => handle.close())).isFile())
    throw new AppError('Invalid', `${file} is not a file. ${advice}`);
  return openAsBlob(file);
}
