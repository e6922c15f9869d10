import { orUndefined } from '../errors';
import { qualifiedName } from '../kube/resources';
import type { InsideCredential } from './api';
import { READ_VERBS, READABLE_SUBRESOURCES, type ProxyRequest } from './request';

/** A request that took the level `admin`, and what came of it. */
export interface Audited extends ProxyRequest {
  /** Undefined if the client left, or the connection broke, before the answer. */
  status?: number;
  isDryRun: boolean;
}

const WORDS: Record<string, [tried: string, done: string]> = {
  get: ['read', 'read'],
  list: ['list', 'listed'],
  watch: ['watch', 'watched'],
  create: ['create', 'created'],
  update: ['replace', 'replaced'],
  patch: ['patch', 'patched'],
  delete: ['delete', 'deleted'],
  deletecollection: ['delete all matching', 'deleted all matching'],
  connect: ['connect to', 'connected to'],
};
const CONNECTIONS = ['exec', 'attach', 'portforward', 'proxy'];

/** Such as `deleted configmaps/settings in default`. It holds nothing of a body or a query. */
export function describeAudited({ verb, target, rest, status, isDryRun }: Audited): string {
  const [tried, done] = WORDS[CONNECTIONS.includes(target?.subresource ?? '') ? 'connect' : verb] ?? [verb, verb];
  const what = target
    ? [qualifiedName({ group: target.group, plural: target.resource }), target.name, target.subresource]
        .filter(Boolean)
        .join('/') + (target.namespace ? ` in ${target.namespace}` : '')
    : rest.split('?', 1)[0];
  if (status === undefined) return `asked to ${tried} ${what}, and got no answer`;
  if (status >= 400) return `tried to ${tried} ${what}, and got ${status}`;
  return isDryRun ? `checked whether they could ${tried} ${what} (dry run)` : `${done} ${what}`;
}

/** The API server reads a delete's options from its body if it has one, and then ignores the query. */
export function isDryRun({ verb, target, query }: ProxyRequest, body?: string): boolean {
  // Not every subresource honours it.
  if (target?.subresource && !READABLE_SUBRESOURCES.includes(target.subresource)) return false;
  if (!verb.startsWith('delete') || !body) return !READ_VERBS.includes(verb) && query.get('dryRun') === 'All';
  return orUndefined(() => (JSON.parse(body) as { dryRun: string[] }).dryRun[0]) === 'All';
}

const MAX_NAME = 512;
const WAYS_IN = [
  'serviceaccounts',
  'rolebindings.rbac.authorization.k8s.io',
  'clusterrolebindings.rbac.authorization.k8s.io',
  'certificatesigningrequests.certificates.k8s.io',
];

/** Whether the request made, changed or removed something that can let someone in without Planedeck. */
export function credentialChange({
  verb,
  target,
  status = 500,
  isDryRun,
}: Audited): (Omit<InsideCredential, 'user' | 'at'> & { isGone: boolean }) | undefined {
  if (!target?.name || status >= 400 || isDryRun || READ_VERBS.includes(verb)) return undefined;
  const resource = qualifiedName({ group: target.group, plural: target.resource });
  if (!WAYS_IN.includes(resource)) return undefined;
  const { namespace, subresource } = target;
  // A binding's name has no limit, and the record has.
  const name = target.name.slice(0, MAX_NAME);
  return { resource, namespace, name, via: subresource === 'token' ? 'a token of' : '', isGone: verb === 'delete' };
}

const PROTOBUF_MAGIC = 'k8s\0';

/** The name in an API server's JSON or protobuf answer. A create's URL does not hold it. */
export function objectNameIn(body: Uint8Array): string | undefined {
  const text = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
  return orUndefined(() => {
    if (text(body.subarray(0, 4)) !== PROTOBUF_MAGIC) {
      const name = (JSON.parse(text(body)) as { metadata?: { name?: unknown } }).metadata?.name;
      return typeof name === 'string' ? name : undefined;
    }
    // The envelope's second field is the object. Its first is the metadata, whose first is the name.
    return text([2, 1, 1].reduce(fieldOf, body.subarray(4))) || undefined;
  });
}

/** Every field up to the wanted one is a length and so many bytes. */
function fieldOf(message: Uint8Array, wanted: number): Uint8Array {
  for (let at = 0; at < message.length;) {
    const number = (message[at++] ?? 0) >> 3;
    let length = 0;
    for (let scale = 1, byte = 0x80; byte & 0x80; scale *= 0x80) length += ((byte = message[at++] ?? 0) & 0x7f) * scale;
    if (number === wanted) return message.subarray(at, at + length);
    at += length;
  }
  return new Uint8Array();
}
