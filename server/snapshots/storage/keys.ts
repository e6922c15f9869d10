import { generateX25519Identity } from 'age-encryption';
import { z } from 'zod';
import { keyOf } from '@/lib/kube/object';
import { SECRETS } from '@/lib/kube/resources';
import { buildRecord, readRecord, recordMeta, type StoredRecord } from '@/lib/state';
import { secretBytes, secretData } from '../../cluster/records';
import { KubeClient } from '../../kube/client';
import { createWithNamespace } from '../../kube/create';
import { ignoring } from '../../kube/errors';
import { snapshotFailure } from './store';

const IDENTITY = /^AGE-SECRET-KEY-(PQ-)?1[0-9A-Z]+$/;

/** The keys in a file as `age-keygen` writes it. Undefined if it holds none, or anything else. */
export function identitiesIn(text: string): string[] | undefined {
  const lines = text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith('#'));
  return lines.length > 0 && lines.every((line) => IDENTITY.test(line)) ? lines : undefined;
}

const KEY_FORMAT: StoredRecord<string[]> = {
  record: 'snapshot-key',
  version: '1',
  schema: z
    .object({ key: secretBytes })
    .transform(({ key }) => identitiesIn(key.toString()))
    .pipe(z.array(z.string())),
  encode: (identities) => secretData({ key: Buffer.from(`${identities.join('\n')}\n`) }),
};

/** For an installation that was given no key: the one in Planedeck's namespace, made at first need. */
export async function ownKeys(service: KubeClient): Promise<string[]> {
  const ref = recordMeta(KEY_FORMAT, 'snapshot-key');
  const stored = await service.get(SECRETS, ref);
  if (!stored) {
    await createWithNamespace(
      service,
      SECRETS,
      buildRecord(KEY_FORMAT, ref.name, [await generateX25519Identity()]),
    ).catch(ignoring(409));
    return ownKeys(service);
  }
  const keys = readRecord(KEY_FORMAT, stored);
  if (!keys)
    throw snapshotFailure(
      `The Secret ${keyOf(ref)} holds no key that this release can read. A platform admin must restore it.`,
    );
  return keys;
}
