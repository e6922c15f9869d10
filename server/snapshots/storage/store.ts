import { AppError, messageOf } from '@/lib/errors';
import { log } from '../../process/log';

export interface StoredFile {
  key: string;
  bytes: number;
  modifiedAt: string;
  /** Changes with the contents, where the store has such a mark. */
  etag?: string;
}

/** Where snapshots' files are kept, under `<cluster path>/`. The key of every other file begins with `_`. */
export interface FileStore {
  /** Whole or not at all: until it resolves, the key has what it had before. */
  put(key: string, bytes: AsyncIterable<Uint8Array>): Promise<void>;
  get(key: string): AsyncIterable<Uint8Array>;
  /** The whole files whose keys begin with the prefix, in no particular order. */
  list(prefix: string): AsyncIterable<StoredFile>;
  /**
   * With whatever an interrupted `put` has left. A key that has nothing is no error. It resolves to false if a versioned
   * bucket keeps the file as an older version, which Object Lock or a missing permission can cause.
   */
  remove(key: string): Promise<boolean>;
  /** Erases what a versioned bucket has kept of a key, but not its present file. It resolves to whether that worked. */
  eraseOldVersions(key: string): Promise<boolean>;
}

export const snapshotFailure = (message: string): AppError => new AppError('SnapshotFailed', message);

export function codeOf(error: unknown): string {
  const { code, name } = error as { code?: string; name?: string };
  return code ?? name ?? 'Error';
}

export const isMissing = (error: unknown): boolean => /^(ENOENT|NoSuchKey)$/.test(codeOf(error));
export const isRefused = (error: unknown): boolean => /^(EACCES|AccessDenied)$/.test(codeOf(error));

/** It needs no right to list, without which S3 refuses a key that has nothing. */
export async function hasFile(store: FileStore, key: string): Promise<boolean> {
  const chunks = store.get(key)[Symbol.asyncIterator]();
  try {
    await chunks.next();
    return true;
  } catch (error) {
    if (isMissing(error) || isRefused(error)) return false;
    throw error;
  } finally {
    await chunks.return?.();
  }
}

const FAULTS: [RegExp, string][] = [
  [/^(ENOSPC|EDQUOT|EFBIG|XMinioStorageFull|QuotaExceeded)$/, 'is full'],
  [/^(ENOENT|NoSuchKey)$/, 'does not have its file'],
  [/^NoSuchBucket$/, 'has no such bucket'],
  [
    /^(EACCES|EPERM|EROFS|AccessDenied|InvalidAccessKeyId|SignatureDoesNotMatch|CredentialsProviderError)$/,
    'refuses Planedeck',
  ],
  [/^(ECONN\w+|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ETIMEDOUT|EPIPE|TimeoutError)$/, 'cannot be reached'],
];

/** A tenant reads this, so only the log names the folder or the bucket. */
export function storeFailure(error: unknown): AppError {
  if (error instanceof AppError) return error;
  const cause = codeOf(error);
  log.warn('the snapshot store failed', { code: cause, cause: messageOf(error) });
  const fault = FAULTS.find(([codes]) => codes.test(cause))?.[1] ?? 'failed';
  return snapshotFailure(`The snapshot store ${fault} (${cause}). A platform admin can find more in Planedeck's log.`);
}

export function rethrowStoreFailure(error: unknown): never {
  throw storeFailure(error);
}
