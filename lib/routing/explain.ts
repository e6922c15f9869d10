import type { UrlKind } from '../endpoints/urls';
import { pathOf } from '../schemas/control-plane';
import { ENDPOINTS } from '../schemas/kinds';
import type { ControlPlane } from '../schemas/kplane';
import { hop, objectRef, traceOf, type CanSee, type Hop, type Trace } from './hop';
import { pathHop, storageHop } from './hops/destination';
import { transitOf } from './hops/transit';
import type { Network } from './network';
import { requestTo, resolveRequest, urlOf, type Resolution } from './resolution';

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

function missingEndpointHop(controlPlane: ControlPlane, { fleet }: Network): Hop {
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
