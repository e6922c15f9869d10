import { generateX25519Identity } from 'age-encryption';
import { z } from 'zod';
import { AppError } from '@/lib/errors';
import type { StoredRecord } from '@/lib/state';
import { Records, secretBytes, secretData } from '../../cluster/records';
import type { KubeClient } from '../../kube/client';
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
  isSecret: true,
  remedy: 'A platform admin must restore it.',
  schema: z
    .object({ key: secretBytes })
    .transform(({ key }) => identitiesIn(key.toString()))
    .pipe(z.array(z.string())),
  encode: (identities) => secretData({ key: `${identities.join('\n')}\n` }),
};

/** For an installation that was given no key: the one in Planedeck's namespace, made at first need. */
export async function ownKeys(service: KubeClient): Promise<string[]> {
  return new Records(service, KEY_FORMAT)
    .ensure('', async () => [await generateX25519Identity()])
    .catch((error: unknown) => {
      throw error instanceof AppError ? snapshotFailure(error.message) : error;
    });
}
