import { z, type ZodType } from 'zod';
import { AppError, orUndefined } from './errors';
import { byteLength } from './fit';
import type { ConfigMap } from './kube/core';
import { keyOf, MANAGED_BY, type ObjectMeta, type Ref } from './kube/object';

/** Holds everything that Planedeck stores. */
export const STATE_NAMESPACE = 'planedeck-system';
/** Where control planes' controllers run. Only Planedeck writes there. */
export const CONTROLLERS_NAMESPACE = 'planedeck-controllers';
/** Holds the ServiceAccounts of pipelines. It is the only place where Planedeck may make tokens. */
export const PIPELINES_NAMESPACE = 'planedeck-pipelines';

export const RECORD_LABEL = 'planedeck.dev/record';
const VERSION_ANNOTATION = 'planedeck.dev/format-version';
/** What the API server accepts in one ConfigMap or Secret. */
const MAX_RECORD_BYTES = 1024 * 1024;

/** A kind of stored record, and the version of its format that this release writes. */
export interface RecordFormat {
  record: string;
  version: string;
  /** What a record's name begins with, if that is not the kind. */
  prefix?: string;
  /** It is kept in a Secret, and not in a ConfigMap. */
  isSecret?: boolean;
  /** What to do about an unreadable one, if not the usual. */
  remedy?: string;
}

/** A record with content, which is kept in the `data` of a ConfigMap or a Secret. */
export interface StoredRecord<T> extends RecordFormat {
  /** From `data` to the content. */
  schema: ZodType<T>;
  encode(content: T): Record<string, string>;
  /** Cuts or drops what may be lost, before each write. Content that guards data has no `fit`, and is refused instead. */
  fit?(content: T): T;
}

/** For `z.preprocess`, on a value of `data` that holds JSON. */
export const parseJson = (text: string): unknown => JSON.parse(text);

/** The format of a ConfigMap that holds its content as JSON under one key. */
export function jsonFormat<T>(format: RecordFormat, key: string, schema: ZodType<T>): StoredRecord<T> {
  return {
    ...format,
    schema: z.looseObject({}).transform((data) => schema.parse(parseJson(data[key] as string))),
    encode: (content) => ({ [key]: JSON.stringify(content) }),
  };
}

/** A kind that has only one record gives it the empty id. */
export function recordRef({ record, prefix = record }: RecordFormat, id: string): Required<Ref> {
  return { namespace: STATE_NAMESPACE, name: id ? `${prefix}-${id}` : prefix };
}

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

/** Every record is encoded here, so this is the one place that bounds its size. */
export function buildRecord<T>(format: StoredRecord<T>, name: string, content: T): ConfigMap {
  const data = format.encode(format.fit?.(content) ?? content);
  const bytes = byteLength(Object.entries(data).flat().join(''));
  if (bytes > MAX_RECORD_BYTES)
    throw new AppError(
      'TooLarge',
      `Planedeck cannot store this, because its ${format.record} record would take ${Math.ceil(bytes / 1024)} KiB and the limit is ${MAX_RECORD_BYTES / 1024} KiB. Use shorter text, or include fewer items.`,
    );
  return { metadata: recordMeta(format, name), data };
}

/** Undefined for another version and for damaged content. Such a record is never taken for empty, nor overwritten. */
export function readRecord<T>(format: StoredRecord<T>, { metadata, data = {} }: ConfigMap): T | undefined {
  return hasFormat(metadata, format) ? orUndefined(() => format.schema.parse(data)) : undefined;
}

export function unreadableRecord(ref: Ref, format?: RecordFormat): AppError {
  const { isSecret, remedy = 'Upgrade Planedeck, or restore it.' } = format ?? {};
  const message = `This release cannot read the ${isSecret ? 'Secret' : 'ConfigMap'} ${keyOf(ref)}. ${remedy}`;
  return new AppError('Unavailable', message);
}
