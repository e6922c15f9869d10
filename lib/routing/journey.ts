import { pathOf } from '../control-planes/control-plane';
import type { UrlKind } from '../endpoints/urls';
import { ENDPOINTS } from '../kube/resources';
import type { ControlPlane } from '../schemas/kplane';
import { courseOf, requestTo, urlOf, type Course } from './course';
import { hop, journeyOf, objectRef, type Hop, type Journey, type Sight } from './hop';
import { pathHop, storageHop } from './hops/destination';
import { transitOf } from './hops/transit';
import type { Network } from './network';

/** One of a control plane's URLs, hop by hop. A caller that has already worked out the course may pass it. */
export function explainUrl(
  controlPlane: ControlPlane,
  kind: UrlKind,
  network: Network,
  sight: Sight,
  known?: Course,
): Journey {
  const endpoint = network.fleet.endpointOf(controlPlane);
  if (!endpoint) return journeyOf(null, [missingEndpointHop(controlPlane, network)]);

  const object = objectRef(ENDPOINTS, endpoint);
  const resolved = urlOf(controlPlane, kind, network);
  const request = known?.request ?? requestTo(resolved?.url);
  if (!resolved?.url || !request) {
    const reason = resolved ? 'It does not hold an http(s) URL.' : 'The Endpoint holds no URL.';
    const fix = 'Set it to an https:// URL of the shared API server.';
    const field = hop('field', 'broken', resolved?.field ?? 'spec.endpoint', reason, { object, fix });
    return journeyOf(resolved?.written ?? null, [field]);
  }

  const { url, written, field } = resolved;
  const clusterPath = pathOf(controlPlane);
  const appended = url === written ? '' : ', and the operator appends the cluster path';
  const source = hop('field', 'ok', field, `The Endpoint "${object.name}" supplies it${appended}.`, { object });
  const course = known ?? courseOf(request, network, controlPlane);
  const { hops, complete } = transitOf(course, network, sight);
  if (!complete) return journeyOf(url, [source, ...hops]);

  const path = pathHop(course, clusterPath, url);
  const storage = path.verdict === 'ok' ? [storageHop(controlPlane, clusterPath, network)] : [];
  return journeyOf(url, [source, ...hops, path, ...storage]);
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
