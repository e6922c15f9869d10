import { generateX25519Identity } from 'age-encryption';
import { z } from 'zod';
import { AppError } from '@/lib/errors';
import { KEY_NOT_SAVED, type KeyState } from '@/lib/snapshots/key';
import type { StoredRecord } from '@/lib/state';
import type { Manager } from '../../cluster/manager';
import { Records, secretBytes, secretData } from '../../cluster/records';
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

interface OwnKey {
  key: string[];
  downloadedAt?: string;
}

const KEY_FORMAT: StoredRecord<OwnKey> = {
  record: 'snapshot-key',
  version: '1',
  isSecret: true,
  remedy: 'A platform admin must restore it.',
  schema: z.object({
    key: secretBytes.transform((key) => identitiesIn(key.toString())).pipe(z.array(z.string())),
    downloadedAt: secretBytes.transform(String).optional(),
  }),
  encode: ({ key, downloadedAt }) => secretData({ key: `${key.join('\n')}\n`, ...(downloadedAt && { downloadedAt }) }),
};

const newKey = async (): Promise<OwnKey> => ({ key: [await generateX25519Identity()] });

function asFailure(error: unknown): never {
  throw error instanceof AppError ? snapshotFailure(error.message) : error;
}

/**
 * The keys that were given, or else the one in Planedeck's namespace. Outside the sandbox only a download makes that
 * one, so a key that is there without a download comes from an earlier release or from an admin, and stays in use.
 */
export class SnapshotKey {
  private readonly records: Records<OwnKey>;

  constructor(private readonly manager: Pick<Manager, 'service' | 'config'>) {
    this.records = new Records(manager.service, KEY_FORMAT);
  }

  /** The first encrypts, and any of them decrypts. There are none before the first download. */
  async existing(): Promise<string[]> {
    return this.manager.config.snapshotKey ?? (await this.records.read('').catch(asFailure))?.key ?? [];
  }

  /** The keys, for work that cannot go on without one. */
  async required(): Promise<string[]> {
    const identities = await this.existing();
    if (identities.length > 0) return identities;
    if (!this.manager.config.makesSnapshotKey) throw snapshotFailure(KEY_NOT_SAVED);
    return (await this.records.ensure('', newKey).catch(asFailure)).key;
  }

  async state(): Promise<KeyState> {
    const { snapshotKey, makesSnapshotKey } = this.manager.config;
    if (snapshotKey) return { state: 'given' };
    const record = await this.records.fetch('');
    if (record && !record.content) return { state: 'unreadable' };
    const { downloadedAt } = record?.content ?? {};
    if (downloadedAt) return { state: 'downloaded', downloadedAt };
    return { state: makesSnapshotKey ? 'sandbox' : record ? 'only-in-cluster' : 'none' };
  }

  /** Makes the key if there is none, and notes that somebody has a copy. */
  async download(): Promise<string[]> {
    const downloadedAt = new Date().toISOString();
    return (await this.records.change('', async (now) => ({ ...(now ?? (await newKey())), downloadedAt }))).key;
  }
}
