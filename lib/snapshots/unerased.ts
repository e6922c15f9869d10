import { z } from 'zod';
import { plural } from '../numbers';
import { jsonFormat, type StoredRecord } from '../state';
import { someLines, warning, type Check } from '../status/api';

const MOST_REMEMBERED = 5_000;

/** The keys of deleted snapshots whose older versions a bucket still has, the oldest first. */
export const UNERASED_FORMAT: StoredRecord<string[]> = {
  ...jsonFormat({ record: 'unerased-files', version: '1' }, 'keys', z.array(z.string())),
  fit: (keys) => keys.slice(-MOST_REMEMBERED),
};

export const NOT_ERASED =
  'The store still has the file as an older version, since Object Lock or a missing permission prevents erasing it. Planedeck tries again every hour.';

export const MAY_NOT_BE_ERASED =
  'The store has kept the files of other deleted snapshots, because of Object Lock or a missing permission, and may keep this one too.';

export function unerasedCheck(keys: string[]): Check[] {
  if (keys.length === 0) return [];
  const outcome = warning(
    `The bucket still has the files of ${keys.length < MOST_REMEMBERED ? '' : 'at least '}${plural(keys.length, 'deleted snapshot')} as older versions, which the key can decrypt.`,
    'Under Object Lock this lasts until their retention ends. Otherwise grant s3:ListBucketVersions and s3:DeleteObjectVersion. Planedeck tries again every hour, and when it starts.',
  );
  return [{ id: 'snapshot-erasure', title: 'Erasing snapshots', ...outcome, details: someLines(keys, 10) }];
}
