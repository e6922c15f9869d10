import { z } from 'zod';
import type { ConfigMap } from '@/lib/kube/core';
import type { Ref } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { buildRecord, readRecord, unreadableRecord, type StoredRecord } from '@/lib/state';
import type { KubeClient } from '../kube/client';
import { createWithNamespace } from '../kube/create';
import { retryPatiently } from '../kube/errors';

/** A value in a Secret's `data`. */
export const secretBytes = z.string().transform((text) => Buffer.from(text, 'base64'));

export function secretData(content: Record<string, Buffer>): Record<string, string> {
  return Object.fromEntries(Object.entries(content).map(([key, bytes]) => [key, bytes.toString('base64')]));
}

/** Creates the record, or replaces the data of `stored`. Either fails with 409 if someone else has written first. */
export function putRecord(client: KubeClient, record: ConfigMap, stored?: ConfigMap): Promise<ConfigMap> {
  return stored
    ? client.update(CONFIG_MAPS, { ...stored, data: record.data })
    : createWithNamespace(client, CONFIG_MAPS, record);
}

/**
 * Reads a record afresh, and writes what `change` makes of its content, if anything. `change` gets undefined where
 * there is no record yet, and runs again if another replica writes first. An unreadable record is left as it is.
 */
export function changeRecord<T>(
  client: KubeClient,
  format: StoredRecord<T>,
  ref: Ref,
  change: (content: T | undefined) => T | undefined | Promise<T | undefined>,
): Promise<void> {
  return retryPatiently(async () => {
    const stored = await client.get(CONFIG_MAPS, ref);
    const content = stored && readRecord(format, stored);
    if (stored && content === undefined) throw unreadableRecord(ref);
    const next = await change(content);
    if (next !== undefined) await putRecord(client, buildRecord(format, ref.name, next), stored);
  });
}
