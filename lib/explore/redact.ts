import type { Secret } from '../kube/core';
import type { KubeObject } from '../kube/object';
import { SECRETS, type Resource } from '../kube/resources';
import { isEventType } from './types';

export const HIDDEN = '(hidden)';

/** kubectl, kapp, Rancher and OpenShift each copy a Secret's values into an annotation, so only these are trusted. */
const HARMLESS_ANNOTATION = /^(kubernetes\.io\/service-account\.(name|uid)|meta\.helm\.sh\/release-name(space)?)$/;

interface AnyEvent extends KubeObject {
  involvedObject?: { kind?: string };
  regarding?: { kind?: string };
  related?: { kind?: string };
  message?: string;
  note?: string;
}

/** A controller that rejects a Secret may well quote it. */
export function concernsSecret(event: object | undefined): boolean {
  const { involvedObject, regarding, related } = (event ?? {}) as AnyEvent;
  return [involvedObject, regarding, related].some((subject) => subject?.kind === SECRETS.kind);
}

/** The object without whatever may hold a Secret's values. Any other object is returned as it is. */
export function redact<T extends KubeObject>(type: Pick<Resource, 'group' | 'plural'>, object: T): T {
  const isSecret = type.group === '' && type.plural === SECRETS.plural;
  if (isSecret || (object.apiVersion === 'v1' && object.kind === SECRETS.kind)) {
    const { apiVersion, kind, type: itsType, immutable, data } = object as Secret & { immutable?: boolean };
    const sizes = data && mapValues(data, (_, value) => `(hidden, ${decodedLength(value)} bytes)`);
    return { apiVersion, kind, metadata: metadataOf(object), type: itsType, immutable, data: sizes } as unknown as T;
  }
  if (!isEventType(type) || !concernsSecret(object)) return object;
  const { message, note } = object as AnyEvent;
  return { ...object, metadata: metadataOf(object), message: message && HIDDEN, note: note && HIDDEN };
}

function metadataOf({ metadata }: KubeObject): KubeObject['metadata'] {
  const annotations =
    metadata.annotations &&
    mapValues(metadata.annotations, (key, value) => (HARMLESS_ANNOTATION.test(key) ? value : HIDDEN));
  return { ...metadata, annotations, managedFields: undefined };
}

function mapValues(
  record: Record<string, string>,
  map: (key: string, value: string) => string,
): Record<string, string> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(key, value)]));
}

function decodedLength(base64: string | null): number {
  return Math.floor(((base64 ?? '').replaceAll('=', '').length * 3) / 4);
}
