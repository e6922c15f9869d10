import type { z } from 'zod';
import { isTree } from '../json';
import type { refSchema } from './api';

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
}

export type Ref = z.infer<typeof refSchema>;

export interface ObjectMeta extends Ref {
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: { manager?: string; operation?: string; subresource?: string }[];
}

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
