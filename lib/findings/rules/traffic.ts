import { exactOrigins, isAllowedOrigin } from '../../endpoints/origins';
import { parseHttpUrl, pathsNamedBy, servedPath, writtenUrl, type UrlKind } from '../../endpoints/urls';
import type { ServiceRef } from '../../gateway/references';
import { ANY_HOST, covers, isDecidable } from '../../gateway/matching';
import { GRANTS, HTTP_ROUTES } from '../../gateway/kinds';
import { isLoopback } from '../../kube/dns';
import { keyOf } from '../../kube/object';
import type { FindingCode } from '../../problems/catalogue';
import { namesHost, reachesSharedServer } from '../../routing/entry-point';
import type { Hop } from '../../routing/hop';
import { pathHop } from '../../routing/hops/destination';
import { backendHops } from '../../routing/hops/transit';
import { hasCertificateFor } from '../../routing/ingress';
import type { Network } from '../../routing/network';
import { describeObstacle } from '../../routing/hops/entry';
import { FIRST_REQUEST, type Resolution } from '../../routing/resolution';
import { pathOf, wantsManagedEndpoint } from '../../schemas/control-plane';
import type { ControlPlane } from '../../schemas/kplane';
import type { Observation } from '../finding';

/** How long a new control plane may lack what is being made for it. */
const SETTLING_MS = 30_000;

export type Resolutions = Partial<Record<UrlKind, Resolution>>;

export function trafficObservations(
  controlPlane: ControlPlane,
  resolutions: Resolutions,
  network: Network,
): Observation[] {
  const all = Object.entries(resolutions) as [UrlKind, Resolution][];
  const hazards = all.flatMap(([kind, resolution]) => hazardsOf(controlPlane, kind, resolution, network));
  if (controlPlane.metadata.deletionTimestamp) return hazards;

  const { metadata, spec } = controlPlane;
  const operatorMakesIt = !spec.endpointRef && network.fleet.hostnameOf(controlPlane) !== undefined;
  const isMadeForIt = wantsManagedEndpoint(controlPlane) || operatorMakesIt;
  const from = isMadeForIt ? Date.parse(metadata.creationTimestamp ?? '') + SETTLING_MS : undefined;
  const gaps = [
    ...endpointGaps(controlPlane, network),
    ...all.flatMap(([, resolution]) => routeGaps(resolution, network)),
    ...(hazards.some(({ code }) => code === 'EndpointPathMismatch')
      ? []
      : all.flatMap(([kind, resolution]) => deliveryGaps(controlPlane, kind, resolution, network))),
  ];
  return [...hazards, ...gaps.map((gap) => ({ ...gap, from }))];
}

function hazardsOf(controlPlane: ControlPlane, kind: UrlKind, resolution: Resolution, network: Network): Observation[] {
  const { request, winner, intruders, arrives, obstacle } = resolution;
  const { hostname } = request.url;
  if (intruders.length > 0) {
    return [{ code: 'HostnameShared', message: `Another route takes traffic meant for it at "${hostname}".` }];
  }
  const hazards: Observation[] = [];
  if (winner && arrives !== undefined && reachesSharedServer(winner, network)) {
    const named = pathsNamedBy(arrives);
    if (named.length === 0 || named.some((path) => path !== pathOf(controlPlane))) {
      const message = `Its ${kind} URL is routed to a cluster path other than "${pathOf(controlPlane)}".`;
      hazards.push({ code: 'EndpointPathMismatch', message });
    }
  }
  if (!obstacle && !isKnownHost(controlPlane, kind, resolution, network)) {
    const message = `Its ${kind} URL names "${hostname}", which is not known to be the shared API server.`;
    // --allow-origin names hosts, so it cannot make a Service trusted.
    const remedy =
      resolution.entry.via === 'service'
        ? "Use the shared API server's address. If this Service is the shared API server, name it with --shared-api-url."
        : undefined;
    hazards.push({ code: 'EndpointHostUnknown', message, remedy, host: hostname });
  }
  if (
    kind === 'external' &&
    winner?.kind === 'Ingress' &&
    !isTriedOrLocal(request.url, network) &&
    !hasCertificateFor(winner.object, hostname)
  ) {
    hazards.push({
      code: 'CertificateUntrusted',
      message: `The Ingress for its external URL has no TLS section for "${hostname}", so it answers with a default certificate.`,
      remedy: `Add a TLS section for that host. If its certificate is trusted after all, start Planedeck with --allow-origin ${request.url.origin}, which has it tried.`,
    });
  }
  return hazards;
}

/** The certificate of a configured origin is tried, and reported once for the fleet. */
function isTriedOrLocal(url: URL, network: Network): boolean {
  if (url.protocol !== 'https:' || isLoopback(url.hostname) || network.isConfigured(url)) return true;
  return isAllowedOrigin(url, exactOrigins(network.settings.allowedOrigins));
}

function isKnownHost(
  controlPlane: ControlPlane,
  kind: UrlKind,
  { request, entry }: Resolution,
  network: Network,
): boolean {
  if (entry.via === 'service') return network.isSharedService(entry.service);
  const host = request.url.hostname;
  const { sharedUrls, allowedOrigins } = network.settings;
  const configured = [sharedUrls.internal, sharedUrls.external, ...allowedOrigins];
  if (configured.some((url) => covers(parseHttpUrl(url)?.hostname ?? '', host))) return true;

  if (network.fleet.hostOf(controlPlane) === host) return true;
  if (!('candidates' in entry)) return false;
  // A route can name any host at all, so for the URL that gets the operator's credentials only a listener vouches.
  if (kind === 'internal') return entry.via === 'gateway' && (entry.listener.hostname ?? ANY_HOST) !== ANY_HOST;
  return namesHost(entry);
}

function endpointGaps(controlPlane: ControlPlane, { fleet }: Network): Observation[] {
  const endpoint = fleet.endpointOf(controlPlane);
  if (endpoint && writtenUrl(endpoint, 'internal')) return [];
  const name = controlPlane.spec.endpointRef?.name;
  const lack = endpoint ? 'has no internal URL' : 'does not exist';
  return [{ code: 'EndpointMissing', message: name ? `Its Endpoint "${name}" ${lack}.` : 'It names no Endpoint.' }];
}

function routeGaps(resolution: Resolution, network: Network): Observation[] {
  if (resolution.obstacle) {
    const { reason, fix } = describeObstacle(resolution.obstacle);
    return [{ code: 'RouteNotAttached', message: reason, remedy: fix }];
  }
  const { entry, request } = resolution;
  if (network.availabilityOf(HTTP_ROUTES) === 'unreadable') return [];
  if (entry.via === 'gateway' && !entry.winner && entry.ahead.every(({ path }) => isDecidable(path))) {
    return [{ code: 'RouteNotAttached', message: `No route takes its requests at "${request.url.hostname}".` }];
  }
  return ungranted(resolution, network).map(({ service }) => ({
    code: 'ReferenceGrantMissing',
    message: `No ReferenceGrant lets its route reach the Service ${keyOf(service)}.`,
  }));
}

/** What the Routing tab shows as broken once a request has found its way in. */
function deliveryGaps(
  controlPlane: ControlPlane,
  kind: UrlKind,
  resolution: Resolution,
  network: Network,
): Observation[] {
  const { entry, winner, obstacle, intruders, request, arrives } = resolution;
  if (obstacle || intruders.length > 0 || ('candidates' in entry && !winner)) return [];
  const gaps: Observation[] = [];
  const report = (code: FindingCode, lead: string, { verdict, cause, reason, fix }: Hop): void => {
    if (verdict === 'broken' && !cause) gaps.push({ code, message: `${lead} ${reason}`, remedy: fix });
  };
  const path = pathOf(controlPlane);
  for (const hop of winner && 'candidates' in entry ? backendHops(winner, entry, network) : [])
    if (hop.kind === 'service') report('BackendNotResolved', `The backend of its ${kind} URL does not resolve.`, hop);
  if (winner?.services.length === 0)
    gaps.push({ code: 'BackendNotResolved', message: `The rule for its ${kind} URL has no backend.` });
  if (arrives !== servedPath(path) + FIRST_REQUEST)
    report('UrlBroken', `Its ${kind} URL does not work.`, pathHop(resolution, path, request.url.origin + request.base));
  return gaps;
}

/** The backends that the route which carries a request may not use, each with the namespace that needs the grant. */
export function ungranted({ entry, intruders }: Resolution, network: Network): { from: string; service: ServiceRef }[] {
  const winner = entry.via === 'gateway' ? entry.winner : undefined;
  if (!winner || intruders.includes(winner) || network.availabilityOf(GRANTS) === 'unreadable') return [];
  const { namespace: from = '' } = winner.object.metadata;
  return winner.services.flatMap((service) =>
    service && service.namespace !== from && !network.grantFor(from, service) ? { from, service } : [],
  );
}
