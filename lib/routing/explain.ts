import { z } from 'zod';
import { parseHttpUrl, servedPath, type UrlKind } from '../endpoints/urls';
import { trimSlash } from '../gateway/matching';
import { refSchema } from '../kube/api';
import { namedObject } from '../named-object';
import { pathOf } from '../schemas/control-plane';
import { ENDPOINTS } from '../schemas/kinds';
import type { ControlPlane } from '../schemas/kplane';
import { servingEntries, type Request } from './entry-point';
import { hop, objectRef, traceOf, traceSchema, worstOf, type CanSee, type Hop, type Trace } from './hop';
import { clusterPathAt, partitionOf, pathHop, storageHop } from './hops/destination';
import { transitOf } from './hops/transit';
import type { Network } from './network';
import { follow, requestTo, resolveRequest, urlOf, type Resolution } from './resolution';

/** One of a control plane's URLs, hop by hop. A caller that has already resolved the URL may pass that. */
export function explainUrl(
  controlPlane: ControlPlane,
  kind: UrlKind,
  network: Network,
  canSee: CanSee,
  known?: Resolution,
): Trace {
  const endpoint = network.fleet.endpointOf(controlPlane);
  if (!endpoint) return traceOf(null, [missingEndpointHop(controlPlane, network)]);

  const object = objectRef(ENDPOINTS, endpoint);
  const resolved = urlOf(controlPlane, kind, network);
  const request = known?.request ?? requestTo(resolved?.url);
  if (!resolved?.url || !request) {
    const reason = resolved ? 'It does not hold an http(s) URL.' : 'The Endpoint holds no URL.';
    const fix = 'Set it to an https:// URL of the shared API server.';
    const field = hop('field', 'broken', resolved?.field ?? 'spec.endpoint', reason, { object, fix });
    return traceOf(resolved?.written ?? null, [field]);
  }

  const { url, written, field } = resolved;
  const clusterPath = pathOf(controlPlane);
  const appended = url === written ? '' : ', and the operator appends the cluster path';
  const source = hop('field', 'ok', field, `The Endpoint "${object.name}" supplies it${appended}.`, { object });
  const resolution = known ?? resolveRequest(request, network, controlPlane);
  const { hops, complete } = transitOf(resolution, network, canSee);
  if (!complete) return traceOf(url, [source, ...hops]);

  const path = pathHop(resolution, clusterPath, url);
  const storage = path.verdict === 'ok' ? [storageHop(controlPlane, clusterPath, network)] : [];
  return traceOf(url, [source, ...hops, path, ...storage]);
}

export function missingEndpointHop(controlPlane: ControlPlane, { fleet }: Network): Hop {
  const hostname = fleet.hostnameOf(controlPlane);
  if (hostname && 'fault' in hostname) {
    return hop('hostname', 'broken', 'No hostname', `The class's hostname template ${hostname.fault}.`, {
      fix: 'Correct spec.gateway.hostnameTemplate. Its only variable is .Name.',
    });
  }
  const name = controlPlane.spec.endpointRef?.name;
  const reason = name ? `There is no Endpoint named "${name}" beside it.` : 'It names no Endpoint.';
  return hop('field', 'broken', 'spec.endpointRef', reason, {
    fix: 'Create the Endpoint, or correct spec.endpointRef.',
  });
}

export const traceResultSchema = namedObject('TraceResult', {
  ...traceSchema.shape,
  /** Those that would answer, of the ones that the reader may see. */
  controlPlanes: z.array(refSchema),
});
export type TraceResult = z.infer<typeof traceResultSchema>;

export interface Reader {
  canSee: CanSee;
  /** Only someone who sees the whole fleet may be told that a URL leads nowhere, or to another. */
  seesAll: boolean;
}

const MAX_LISTED = 20;

/** Follows any URL through the objects. No request is sent. */
export function traceUrl(text: string, network: Network, { canSee, seesAll }: Reader): TraceResult {
  const only = (first: Hop): TraceResult => ({ ...traceOf(text, [first]), controlPlanes: [] });
  const url = parseHttpUrl(text);
  if (!url)
    return only(hop('hostname', 'broken', 'None', 'This is not an http(s) URL.', { fix: 'Begin it with https://.' }));

  const { fleet } = network;
  const isVisible = ({ metadata }: ControlPlane): boolean => canSee(metadata.namespace);
  const request = { url, base: trimSlash(url.pathname) };
  const resolution = resolveRequest(request, network);
  // Only for a reader who sees all, since this answer would tell anyone else that no tenant has the host.
  const failing = seesAll && resolution.entry.via === 'nothing' && failingCatchAll(request, network, canSee);
  if (failing) return { ...traceOf(text, failing), controlPlanes: [] };
  const clusterPath = clusterPathAt(resolution.arrives);
  // That nothing serves a host would tell a tenant which of other tenants' hostnames exist.
  const isTold = seesAll || resolution.entry.via !== 'nothing';
  const answering = clusterPath === undefined || !isTold ? [] : fleet.usersOfPath(clusterPath).filter(isVisible);
  const { winner } = resolution;

  if (answering.length === 0 && !(winner && canSee(winner.object.metadata.namespace))) {
    // If the hostname is one of the reader's own, say why it does not get there.
    const meant = fleet.usersOfHostname(url.hostname).find(isVisible);
    const transit = meant && transitOf(resolveRequest(request, network, meant), network, canSee);
    if (transit && !transit.complete) return { ...traceOf(text, transit.hops), controlPlanes: [] };
    // The same answer whether the URL is another tenant's or nobody's.
    if (!seesAll) return only(hop('hostname', 'unknown', url.host, 'It leads to no control plane that you can see.'));
  }

  const { hops, complete } = transitOf(resolution, network, canSee);
  if (!complete) return { ...traceOf(text, hops), controlPlanes: [] };
  const trace = traceOf(text, [...hops, ...destinationHops(resolution, answering, network, seesAll)]);
  const listed = answering.slice(0, MAX_LISTED).map(({ metadata: { namespace, name } }) => ({ namespace, name }));
  return { ...trace, controlPlanes: listed };
}

/** A rule for every host says nothing of where a host leads, but if the rule is broken, so is whatever reaches it. */
function failingCatchAll(request: Request, network: Network, canSee: CanSee): Hop[] | undefined {
  return servingEntries(request, network)
    .map((entry) => transitOf(follow(request, entry), network, canSee).hops)
    .find((hops) => worstOf(hops) === 'broken');
}

function destinationHops(
  { arrives, entry }: Resolution,
  answering: ControlPlane[],
  network: Network,
  seesAll: boolean,
): Hop[] {
  const clusterPath = clusterPathAt(arrives);
  if (arrives === undefined || (clusterPath === undefined && entry.via === 'nothing')) return [];
  if (clusterPath === undefined) return [hop('path', 'broken', arrives, 'It names no cluster path.')];

  const served = servedPath(clusterPath);
  if (clusterPathAt(arrives.slice(served.length)) !== undefined) {
    return [hop('path', 'broken', arrives, 'A cluster path is there twice, so the API server answers 404.')];
  }
  const [first] = answering;
  if (first) {
    const reason = 'The shared API server picks the control plane by this path.';
    return [hop('path', 'ok', served, reason), storageHop(first, clusterPath, network)];
  }
  if (!seesAll) return [hop('path', 'unknown', served, 'No control plane that you can see has this path.')];
  const claim = network.fleet.claims.of(clusterPath);
  const retained = claim?.seen && !claim.destroyed;
  return [
    hop('path', 'broken', served, 'No control plane has this path.'),
    ...(retained
      ? [hop('storage', 'unknown', partitionOf(clusterPath), 'A deleted control plane left data here.')]
      : []),
  ];
}
