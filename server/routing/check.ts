import pLimit from 'p-limit';
import { isHeldBy } from '@/lib/claims/claim';
import { controlPlaneParams } from '@/lib/control-planes/requests';
import { checkRefusal } from '@/lib/endpoints/origins';
import { AppError } from '@/lib/errors';
import { checkRequest } from '@/lib/findings/requests';
import { permission } from '@/lib/rbac/permissions';
import type { CheckStep, LiveCheck } from '@/lib/routing/api';
import { destinationOf } from '@/lib/routing/destination';
import { worstOf } from '@/lib/routing/hop';
import type { Network } from '@/lib/routing/network';
import { requestTo, resolveRequest, urlOf, type Resolution } from '@/lib/routing/resolution';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { findControlPlane } from '../cluster/find';
import { operation } from '../http/operation';
import type { Runtime } from '../runtime';
import { checkIdentity, identityStep } from './identity';
import { probe } from './probe';

const CHECKS_AT_ONCE = 8;
const limit = pLimit(CHECKS_AT_ONCE);

export const createCheck = operation({
  params: controlPlaneParams,
  body: checkRequest,
  async run({ runtime, caller, params, body }): Promise<LiveCheck> {
    const { network } = await runtime.findings.inputs(caller, permission('get', CONTROL_PLANES, params));
    const controlPlane = await findControlPlane(runtime, network.fleet, params);
    await caller.require(permission('get', ENDPOINTS, { ...params, name: controlPlane.spec.endpointRef?.name }));

    const url = urlOf(controlPlane, body.url, network)?.url ?? '';
    const request = requestTo(url);
    const refusal = checkRefusal(url, pathOf(controlPlane), runtime.sharedServer.origins);
    if (refusal || !request) throw new AppError('OriginNotAllowed', refusal ?? '', { field: 'url' });
    if (limit.pendingCount > 0)
      throw new AppError('Unavailable', 'Too many checks are running. Try again in a moment.');
    return limit(() => check(runtime, controlPlane, resolveRequest(request, network, controlPlane), network));
  },
});

async function check(
  runtime: Runtime,
  controlPlane: ControlPlane,
  resolution: Resolution,
  network: Network,
): Promise<LiveCheck> {
  const { sharedServer, explorer } = runtime;
  const { claims } = network.fleet;
  const path = pathOf(controlPlane);
  const server = resolution.request.url.origin + resolution.request.base;
  const destination = destinationOf(resolution, path, network, sharedServer.origins);
  if (destination === 'elsewhere') {
    const steps = [identityStep('broken', 'The routes lead it to another cluster, so no request was sent.')];
    return { url: server, verdict: 'broken', steps };
  }

  const holdsClaim = isHeldBy(claims.of(path), claims.holderFor(controlPlane.metadata));
  const issued = holdsClaim ? await sharedServer.issuedFor(controlPlane) : undefined;
  const access = issued && (await sharedServer.access(controlPlane, issued, server));
  const authorities = access?.authorities ?? (await sharedServer.authorities());
  const probed = await probe(new URL(server), {
    ca: authorities.map((data) => Buffer.from(data ?? '', 'base64').toString()).join('\n'),
    unverified: access?.unverified?.includes(server),
  });
  if (probed.verdict === 'broken') return probed;

  const identity = async (): Promise<CheckStep> => {
    if (!access) return identityStep('unknown', 'It has no kubeconfig of its own to prove where the URL ends.');
    return destination === 'own'
      ? checkIdentity(explorer, access)
      : identityStep(
          'unknown',
          'The routes do not show that it ends at the shared API server, so no credential was sent. For a host that no route serves, give its exact origin as --allow-origin.',
        );
  };
  const proof = await identity();
  const steps = [...probed.steps, proof];
  // A server that keeps /readyz from strangers is no less proved.
  return { ...probed, steps, verdict: proof.verdict === 'ok' ? 'ok' : worstOf(steps) };
}
