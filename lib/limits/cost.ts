import { isDryRun } from '../access/audit';
import { isReview, type ProxyRequest } from '../access/request';
import { jsonBytes } from '../fit';

/* What a request could add to a control plane. */

export interface Amount {
  objects: number;
  bytes: number;
}

const NOTHING: Amount = { objects: 0, bytes: 0 };

export const sumOf = (amounts: Amount[]): Amount =>
  amounts.reduce((sum, each) => ({ objects: sum.objects + each.objects, bytes: sum.bytes + each.bytes }), NOTHING);

/**
 * `upsert` creates its object if that is missing, as server-side apply does, and as a PUT does for some types. `bind`
 * gives a Pod its Node, and may add annotations.
 */
export type WriteKind = 'create' | 'upsert' | 'change' | 'bind';

/** Updating these sets a number, or goes to a pod. */
const WEIGHTLESS_SUBRESOURCES = ['scale', 'proxy'];
/** Without these the controllers would not start, and so could finish no deletion. */
const CONTROLLERS_OWN = ['coordination.k8s.io/leases', '/serviceaccounts'];

/** Undefined for a request that no limit on size holds up. */
export function writeKindOf(asked: ProxyRequest, contentType = '', isControllers = false): WriteKind | undefined {
  const { verb, target } = asked;
  if (!target || !['create', 'update', 'patch'].includes(verb)) return undefined;
  const { group, resource, subresource } = target;
  if (isReview(asked) || isDryRun(asked)) return undefined;
  if (isControllers && (verb !== 'create' || CONTROLLERS_OWN.includes(`${group}/${resource}`))) return undefined;
  if (subresource === 'binding') return 'bind';
  // A POST to another subresource, such as an eviction, a token or an exec, stores nothing.
  if (subresource) return verb === 'create' || WEIGHTLESS_SUBRESOURCES.includes(subresource) ? undefined : 'change';
  if (verb === 'create') return 'create';
  return verb === 'update' || /apply-patch/i.test(contentType) ? 'upsert' : 'change';
}

/** About what the server adds to a body: a UID, times and managed fields. */
const ADDED_BYTES = 512;

const BINARY = /protobuf|cbor/i;

/** By a byte's value, how many more it takes in the server's JSON. A body in JSON or YAML has its other escapes already. */
function escapes(isBinary: boolean): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) => {
    const character = String.fromCharCode(byte);
    if ('<>&'.includes(character)) return 5;
    return isBinary ? JSON.stringify(character).length - 3 : 0;
  });
}
const ESCAPES = { text: escapes(false), binary: escapes(true) };

/** What a write counts for until it has been measured, which is as JSON. */
export function costOf(kind: WriteKind, body: Uint8Array, type: string, contentType = ''): Amount {
  const isBinary = BINARY.test(contentType);
  let bytes = body.length;
  // JSON holds a Secret's values in base64.
  if (type === 'secrets' && (isBinary || bufferOf(body).includes('stringData'))) bytes = Math.ceil((bytes * 4) / 3);
  else {
    const added = ESCAPES[isBinary ? 'binary' : 'text'];
    for (let index = 0; index < body.length; index++) bytes += added[body[index] ?? 0] ?? 0;
  }
  return { objects: kind === 'create' || kind === 'upsert' ? 1 : 0, bytes: bytes + ADDED_BYTES };
}

const bufferOf = (body: Uint8Array): Buffer => Buffer.from(body.buffer, body.byteOffset, body.length);

/** YAML's aliases and a JSON patch's `copy` can store any multiple of a body's size. An escape could spell `copy`. */
export function mayExpand(body: Uint8Array, contentType = ''): boolean {
  const has = (text: string): boolean => bufferOf(body).includes(text);
  if (/yaml/i.test(contentType)) return has('&') && has('*');
  return /json-patch/i.test(contentType) && (has('copy') || has('\\u'));
}

/** In a full control plane an object's managed fields may grow to this, and so may its status while it is being deleted. */
export const BOOKKEEPING_BYTES = 16 * 1024;

export interface Weighed {
  metadata?: Record<string, unknown>;
  status?: unknown;
}

function weightOf({ metadata = {}, status, ...rest }: Weighed): number {
  const content = { ...rest, metadata: { ...metadata, managedFields: 0, resourceVersion: 0, generation: 0 } };
  const [counted, excused] = metadata.deletionTimestamp ? [undefined, status] : [status, undefined];
  return jsonBytes([content, counted]) + Math.max(0, jsonBytes([excused, metadata.managedFields]) - BOOKKEEPING_BYTES);
}

/** By how many bytes a change makes an object larger. */
export const growthOf = (before: Weighed, after: Weighed): number => Math.max(0, weightOf(after) - weightOf(before));
