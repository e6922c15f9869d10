import { isDryRun } from '../access/audit';
import type { ProxyRequest } from '../access/request';
import { jsonBytes } from '../fit';

/* What a request could add to a control plane. */

export interface Amount {
  objects: number;
  bytes: number;
}

const NOTHING: Amount = { objects: 0, bytes: 0 };

export const sumOf = (amounts: Amount[]): Amount =>
  amounts.reduce((sum, each) => ({ objects: sum.objects + each.objects, bytes: sum.bytes + each.bytes }), NOTHING);

/** `upsert` creates its object if that is missing, as server-side apply does, and as a PUT does for some types. */
export type WriteKind = 'create' | 'upsert' | 'change';

const REVIEWS = /^(authorization|authentication)\.k8s\.io$/;
/** Updating these ends a deletion, sets a number, or goes to a pod. */
const WEIGHTLESS_SUBRESOURCES = ['finalize', 'scale', 'proxy'];
/** Without these the controllers would not start, and so could finish no deletion. */
const CONTROLLERS_OWN = ['coordination.k8s.io/leases', '/serviceaccounts'];

/** Undefined for a request that no limit on size holds up. */
export function writeKindOf(asked: ProxyRequest, contentType = '', isControllers = false): WriteKind | undefined {
  const { verb, target } = asked;
  if (!target || !['create', 'update', 'patch'].includes(verb)) return undefined;
  const { group, resource, subresource } = target;
  if (REVIEWS.test(group) || isDryRun(asked)) return undefined;
  if (isControllers && (verb !== 'create' || CONTROLLERS_OWN.includes(`${group}/${resource}`))) return undefined;
  // A POST to a subresource, such as an eviction, a token or an exec, makes no object.
  if (subresource) return verb === 'create' || WEIGHTLESS_SUBRESOURCES.includes(subresource) ? undefined : 'change';
  if (verb === 'create') return 'create';
  return verb === 'update' || /apply-patch/i.test(contentType) ? 'upsert' : 'change';
}

/** About what the server adds to a body: a UID, times and managed fields. */
const ADDED_BYTES = 512;

/** What a write counts for until it has been measured. */
export function costOf(kind: WriteKind, bodyBytes: number, type: string, contentType = ''): Amount {
  // Sizes are measured as JSON, which holds a Secret's values in base64.
  const scale = type === 'secrets' && /protobuf|cbor/i.test(contentType) ? 4 / 3 : 1;
  return { objects: kind === 'change' ? 0 : 1, bytes: Math.ceil(bodyBytes * scale) + ADDED_BYTES };
}

/** An object's status and managed fields may grow to this in a full control plane, since ending a deletion adds to them. */
export const BOOKKEEPING_BYTES = 16 * 1024;

export interface Weighed {
  metadata?: Record<string, unknown>;
  status?: unknown;
}

function weightOf({ metadata = {}, status, ...rest }: Weighed): number {
  const content = { ...rest, metadata: { ...metadata, managedFields: 0, resourceVersion: 0, generation: 0 } };
  return jsonBytes(content) + Math.max(0, jsonBytes([status, metadata.managedFields]) - BOOKKEEPING_BYTES);
}

/** By how many bytes a change makes an object larger. */
export const growthOf = (before: Weighed, after: Weighed): number => Math.max(0, weightOf(after) - weightOf(before));
