import { AppError } from '../errors';
import type { Ref } from '../kube/object';
import { NO_NAMESPACE } from '../paths';
import type { Level } from './levels';

/* How the proxy reads a request. It follows the API server's own reading, and refuses what two readers could differ on. */

export const PROXY_ROOT = '/k8s/';

export function proxyPath({ namespace, name }: Ref): string {
  return `${PROXY_ROOT}${namespace || NO_NAMESPACE}/${name}`;
}

export interface ProxyRequest {
  controlPlane: Ref;
  /** The path and query inside the control plane, as the client wrote them. */
  rest: string;
  /** The decoded segments of that path. */
  segments: string[];
  query: URLSearchParams;
  /** As RBAC names it, such as `list` or `deletecollection`. */
  verb: string;
  /** Absent for discovery and the like. */
  target?: { group: string; resource: string; subresource?: string; namespace?: string; name?: string };
}

/** Anything else, such as `/metrics` or `/debug`, is the shared server's own and would speak of other tenants. */
const SERVED = ['api', 'apis', 'openapi', 'version', 'healthz', 'livez', 'readyz', '.well-known', 'openid'];
const PLAIN_SEGMENT = /^(?:[\w.~!$&'()*+,;=:@-]|%[\da-f]{2})+$/i;
/** Nearly every segment is like this, and has nothing to decode or refuse. */
const USUAL_SEGMENT = /^\w[\w.:-]*$/;
const VERBS: Record<string, string> = {
  GET: 'get',
  HEAD: 'get',
  POST: 'create',
  PUT: 'update',
  PATCH: 'patch',
  DELETE: 'delete',
};

/** A segment that some server on the way might take for two, or for a step upwards, is refused. */
function decodeSegment(segment: string): string {
  if (USUAL_SEGMENT.test(segment)) return segment;
  const [text = '%'] = PLAIN_SEGMENT.test(segment)
    ? new URLSearchParams(`=${segment.replace(/[+&]/g, encodeURIComponent)}`).values()
    : [];
  if (/^\.\.?(;|$)|[/\\%\p{Cc}\uFFFD]/u.test(text))
    throw new AppError(
      'MalformedRequest',
      'The path holds an empty segment, a dot segment, or a slash or percent sign inside a name. Send it in its plain form.',
    );
  return text;
}

/** `url` is the request's target, which begins with `PROXY_ROOT`. */
export function readProxyRequest(method: string, url: string): ProxyRequest {
  const [, path = '', search = ''] = /^([^?]*)(.*)$/s.exec(url) ?? [];
  if (search.includes('#')) throw new AppError('MalformedRequest', 'The query holds a "#". Send it as %23.');
  const written = path.slice(PROXY_ROOT.length).split('/');
  const [namespace, name, ...parts] = (written.at(-1) === '' ? written.slice(0, -1) : written).map(decodeSegment);
  if (!namespace || !name)
    throw new AppError(
      'NotFound',
      `A control plane's URL ends in ${PROXY_ROOT}<namespace>/<name>. Get a kubeconfig from its Access tab.`,
    );
  if (parts[0] && !SERVED.includes(parts[0]))
    throw new AppError(
      'NotFound',
      `Planedeck passes on only these paths: ${SERVED.map((each) => `/${each}`).join(', ')}.`,
    );

  const query = new URLSearchParams(search);
  return {
    controlPlane: { namespace: namespace === NO_NAMESPACE ? undefined : namespace, name },
    rest: `/${written.slice(2).join('/')}${search}`,
    segments: parts,
    query,
    ...readTarget(VERBS[method] ?? method.toLowerCase(), parts, query),
  };
}

function readTarget(verb: string, parts: string[], query: URLSearchParams): Pick<ProxyRequest, 'verb' | 'target'> {
  const [group = '', below] =
    parts[0] === 'api' ? ['', parts.slice(2)] : [parts[1], parts[0] === 'apis' ? parts.slice(3) : []];
  // As in /api/v1/watch/secrets, which is old and still served.
  const inPath = below[0] === 'watch' || below[0] === 'proxy' ? below.shift() : undefined;
  const isInNamespace =
    below[0] === 'namespaces' && below[2] !== undefined && !['status', 'finalize'].includes(below[2]);
  const [resource, name, subresource] = isInNamespace ? below.slice(2) : below;
  if (!resource) return { verb };

  const target = { group, resource, subresource, namespace: isInNamespace ? below[1] : undefined, name };
  if (inPath) return { verb: verb === 'get' ? inPath : verb, target };
  if (name) return { verb, target };
  if (verb === 'get') return { verb: /^(false|0)$/i.test(query.get('watch') ?? '0') ? 'list' : 'watch', target };
  return { verb: verb === 'delete' ? 'deletecollection' : verb, target };
}

export const READ_VERBS = ['get', 'list', 'watch'];
/** Every other subresource may do anything on a GET, as `exec` does. */
export const READABLE_SUBRESOURCES = ['status', 'scale', 'log'];

export const isSecrets = ({ group, resource }: { group: string; resource: string }): boolean =>
  group === '' && resource === 'secrets';

const REVIEWS = /^(token|selfsubject|selfsubjectrules|(self|local)?subjectaccess)reviews$/;

/** A question to the server, which stores nothing. A CRD can have one of these groups too, so the names are exact. */
export function isReview({ segments, target }: Pick<ProxyRequest, 'segments' | 'target'>): boolean {
  if (!target || segments[2] !== 'v1' || !REVIEWS.test(target.resource)) return false;
  const asksWho = ['tokenreviews', 'selfsubjectreviews'].includes(target.resource);
  return target.group === (asksWho ? 'authentication.k8s.io' : 'authorization.k8s.io');
}

/** The least level that the request takes. Whatever takes `admin` is logged. */
export function levelNeeded({ verb, target }: ProxyRequest): Level {
  if (!target) return verb === 'get' ? 'view' : 'admin';
  const { group, resource, subresource } = target;
  // What `kubectl auth can-i` and `whoami` post. They store nothing.
  if (/^(authorization|authentication)\.k8s\.io$/.test(group) && resource.startsWith('selfsubject')) return 'view';
  const isRead = READ_VERBS.includes(verb) && (!subresource || READABLE_SUBRESOURCES.includes(subresource));
  return isRead && !isSecrets(target) ? 'view' : 'admin';
}

/** It goes on until one side ends it, so a replica that stops does not wait for it. */
export function isLongRunning({ verb, query }: ProxyRequest): boolean {
  return verb === 'watch' || query.has('follow');
}

/** kplane's storage takes a key under this name for one that already says whose it is, and stores it for no tenant. */
export const RESERVED_NAMESPACE = 'clusters';

export function reservedNamespaceRefusal(): AppError {
  return new AppError(
    'Forbidden',
    `Planedeck does not create a namespace named "${RESERVED_NAMESPACE}". kplane would share its objects with other tenants' control planes, and leave them out of lists and snapshots. Choose another name.`,
  );
}

/** Where a request that could create a namespace has its name. Undefined for any other request. */
export function newNamespaceNamedIn({ verb, target }: ProxyRequest, contentType = ''): 'body' | 'url' | undefined {
  if (target?.group !== '' || target.resource !== 'namespaces' || target.subresource) return undefined;
  if (!target.name) return verb === 'create' ? 'body' : undefined;
  return verb === 'update' || (verb === 'patch' && /apply-patch/i.test(contentType)) ? 'url' : undefined;
}
