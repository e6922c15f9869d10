import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { z } from 'zod';
import { AppError } from '@/lib/errors';
import { SECRETS } from '@/lib/kube/resources';
import type { BlobRef } from '@/lib/migration/journal';
import { buildRecord, readRecord, recordsOf, STATE_NAMESPACE, type StoredRecord } from '@/lib/state';
import { secretBytes, secretData } from '../cluster/records';
import type { KubeClient } from '../kube/client';

const FORMAT: StoredRecord<{ chunk: Buffer }> = {
  record: 'migration-chunk',
  version: '1',
  schema: z.object({ chunk: secretBytes }),
  encode: secretData,
};
/** Well under the 1 MiB that an object may hold. */
const CHUNK_BYTES = 512 * 1024;

const sha256Of = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex');

/**
 * Stores text of any size, in Secrets because a backup holds kubeconfigs. Their names come from the content, so a
 * write that is cut short can never damage what a journal already points at.
 */
export async function writeBlob(client: KubeClient, purpose: string, text: string): Promise<BlobRef> {
  const packed = await promisify(gzip)(text);
  const sha256 = sha256Of(packed);
  const ref = { name: `${purpose}-${sha256.slice(0, 10)}`, chunks: Math.ceil(packed.length / CHUNK_BYTES), sha256 };
  for (let index = 0; index < ref.chunks; index++) {
    const chunk = packed.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES);
    await client.apply(SECRETS, buildRecord(FORMAT, `${ref.name}-${index}`, { chunk }));
  }
  return ref;
}

/** Deletes all that was stored for `purpose`, with the chunks of any write that was cut short. */
export async function deleteBlobs(client: KubeClient, purpose: string): Promise<void> {
  for (const { metadata } of (await client.list(SECRETS, { ...recordsOf(FORMAT), metadataOnly: true })).items) {
    if (metadata.name.startsWith(`${purpose}-`)) await client.delete(SECRETS, metadata);
  }
}

export async function readBlob(client: KubeClient, { name, chunks, sha256 }: BlobRef): Promise<string> {
  const damaged = (what: string): AppError =>
    new AppError('Conflict', `${what} in ${STATE_NAMESPACE}. Restore from a downloaded backup.`);
  const parts: Buffer[] = [];
  for (let index = 0; index < chunks; index++) {
    const secret = await client.get(SECRETS, { namespace: STATE_NAMESPACE, name: `${name}-${index}` });
    const content = secret && readRecord(FORMAT, secret);
    if (!content) throw damaged(`The Secret ${name}-${index} is missing`);
    parts.push(content.chunk);
  }
  const packed = Buffer.concat(parts);
  if (sha256Of(packed) !== sha256) throw damaged(`The Secrets ${name}-* were altered`);
  return (await promisify(gunzip)(packed)).toString();
}
