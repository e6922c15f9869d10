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
