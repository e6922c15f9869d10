import type { ZodType } from 'zod';
import { AppError } from './errors';
import type { ConfigMap } from './kube/core';
import { keyOf, MANAGED_BY, type ObjectMeta, type Ref } from './kube/object';

/** Holds everything that Planedeck stores. */
export const STATE_NAMESPACE = 'planedeck-system';

export const RECORD_LABEL = 'planedeck.dev/record';
const VERSION_ANNOTATION = 'planedeck.dev/format-version';

/** A kind of stored record, and the version of its format that this release writes. */
export interface RecordFormat {
  record: string;
  version: string;
}

/** A record with content, which is kept in the `data` of a ConfigMap or a Secret. */
export interface StoredRecord<T> extends RecordFormat {
  /** From `data` to the content. */
  schema: ZodType<T>;
  encode(content: T): Record<string, string>;
}

/** For `z.preprocess`, on a value of `data` that holds JSON. */
export const parseJson = (text: string): unknown => JSON.parse(text);

export function recordMeta({ record, version }: RecordFormat, name: string): ObjectMeta {
  return {
    name,
    namespace: STATE_NAMESPACE,
    labels: { ...MANAGED_BY, [RECORD_LABEL]: record },
    annotations: { [VERSION_ANNOTATION]: version },
  };
}

export function recordSelector(...formats: Pick<RecordFormat, 'record'>[]): string {
  return `${RECORD_LABEL} in (${formats.map(({ record }) => record).join()})`;
}

/** Selects the records of one kind, whatever their version. */
export function recordsOf(format: RecordFormat): { namespace: string; labelSelector: string } {
  return { namespace: STATE_NAMESPACE, labelSelector: recordSelector(format) };
}

export function hasFormat({ annotations }: ObjectMeta, { version }: RecordFormat): boolean {
  return annotations?.[VERSION_ANNOTATION] === version;
}

export function buildRecord<T>(format: StoredRecord<T>, name: string, content: T): ConfigMap {
  return { metadata: recordMeta(format, name), data: format.encode(content) };
}

/** Undefined for another version and for damaged content. Such a record is never taken for empty, nor overwritten. */
export function readRecord<T>(format: StoredRecord<T>, { metadata, data = {} }: ConfigMap): T | undefined {
  try {
    return hasFormat(metadata, format) ? format.schema.parse(data) : undefined;
  } catch {
    return undefined;
  }
}

export function unreadableRecord(ref: Ref): AppError {
  const message = `This release cannot read the ConfigMap ${keyOf(ref)}. Upgrade Planedeck, or restore it.`;
  return new AppError('Unavailable', message);
}
