import { AppError, messageOf } from '@/lib/errors';
import { log } from '../../process/log';

/** Where snapshots' files are kept. A key is `<cluster path>/<id>.jsonl.gz.age`. */
export interface FileStore {
  /** Whole or not at all: until it resolves, there is nothing under the key. */
  put(key: string, bytes: AsyncIterable<Uint8Array>): Promise<void>;
  get(key: string): AsyncIterable<Uint8Array>;
  /** With whatever an interrupted `put` has left. A key that has nothing is no error. */
  remove(key: string): Promise<void>;
}

export const snapshotFailure = (message: string): AppError => new AppError('SnapshotFailed', message);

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
  const { code, name } = error as { code?: string; name?: string };
  const cause = code ?? name ?? 'Error';
  log.warn('the snapshot store failed', { code: cause, cause: messageOf(error) });
  const fault = FAULTS.find(([codes]) => codes.test(cause))?.[1] ?? 'failed';
  return snapshotFailure(`The snapshot store ${fault} (${cause}). A platform admin finds more in Planedeck's log.`);
}
