import type { V1ObjectMeta, V1OwnerReference } from '@kubernetes/client-node';
import type { z } from 'zod';
import { isTree } from '../json';
import type { refSchema } from './api';

/** A type of the client library as the API server sends it, with a string wherever the library has a `Date`. */
export type Json<T> = T extends Date ? string : T extends object ? { [K in keyof T]: Json<T[K]> } : T;

/** A whole object of a built-in kind, such as `BuiltIn<V1Secret>`. Unlike the library's, it always has a name. */
export type BuiltIn<T> = KubeObject & Json<Omit<T, 'metadata'>>;

export type Ref = z.infer<typeof refSchema>;
export type ObjectMeta = Ref & Json<V1ObjectMeta>;
export type OwnerReference = Json<V1OwnerReference>;

export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
}

export const MANAGED_BY = { 'app.kubernetes.io/managed-by': 'planedeck' } as const;

/** Planedeck gives this with every write. */
export const FIELD_MANAGER = 'planedeck';

export function keyOf({ namespace, name }: Ref): string {
  return namespace ? `${namespace}/${name}` : name;
}

export const nameOf = ({ metadata }: KubeObject): string => metadata.name;

export function refOf(key: string): Ref {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

export function isSameRef(a: Ref, b: Ref): boolean {
  return a.name === b.name && (a.namespace ?? '') === (b.namespace ?? '');
}

export function isManagedByPlanedeck({ metadata }: KubeObject): boolean {
  return metadata.labels?.['app.kubernetes.io/managed-by'] === MANAGED_BY['app.kubernetes.io/managed-by'];
}

/** Code-unit order, which unlike `localeCompare` is the same on every replica. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Oldest first. Timestamps count whole seconds, so the key breaks ties. */
export function compareAge(a: KubeObject, b: KubeObject): number {
  return (
    compareText(a.metadata.creationTimestamp ?? '', b.metadata.creationTimestamp ?? '') ||
    compareText(keyOf(a.metadata), keyOf(b.metadata))
  );
}

/** Whether `actual` has every field of `wanted`, so that what the API server defaults does not count as drift. */
export function contains(actual: unknown, wanted: unknown): boolean {
  if (wanted === undefined) return true;
  if (!isTree(wanted) || !isTree(actual)) return actual === wanted;
  if (Array.isArray(wanted) && (!Array.isArray(actual) || actual.length !== wanted.length)) return false;
  return Object.entries(wanted).every(([field, value]) => contains(actual[field], value));
}
