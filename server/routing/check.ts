import { isHeldBy } from '@/lib/claims/claim';
import { tokenAccount } from '@/lib/control-planes/kubeconfig';
import { checkRefusal } from '@/lib/endpoints/origins';
import type { UrlKind } from '@/lib/endpoints/urls';
import { AppError, isAppError } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import { SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { LATE_ROLES } from '@/lib/operator/explain';
import { permission } from '@/lib/rbac/permissions';
import type { CheckStep, LiveCheck } from '@/lib/routing/api';
import { destinationOf, requestTo, resolveRequest, urlOf, type Resolution } from '@/lib/routing/resolution';
import { worstOf, type Verdict } from '@/lib/routing/hop';
import type { Network } from '@/lib/routing/network';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Context } from '../cluster/cluster';
import { findControlPlane } from '../cluster/find';
import type { Access, Explorer } from '../shared-server/explorer';
import { SharedServer } from '../shared-server/shared-server';
import { checkStep, probe } from './probe';

export async function checkUrl({ cluster, actor }: Context, ref: Ref, choice: { url: UrlKind }): Promise<LiveCheck> {
  const opened = await cluster.open(actor, permission('get', CONTROL_PLANES, ref));
  const { network } = opened.services;
  const controlPlane = await findControlPlane(opened, ref);
  await actor.require(permission('get', ENDPOINTS, { ...ref, name: controlPlane.spec.endpointRef?.name }));

  const sharedServer = opened.services.sharedServer;
  const url = urlOf(controlPlane, choice.url, network)?.url ?? '';
  const request = requestTo(url);
  const refusal = checkRefusal(url, pathOf(controlPlane), sharedServer.origins);
  if (refusal || !request) throw new AppError('OriginNotAllowed', refusal ?? '', { field: 'url' });
  if (sharedServer.liveChecks.pendingCount > 0)
    throw new AppError('Unavailable', 'Too many checks are running. Try again in a moment.');
  return sharedServer.liveChecks(() =>
    check(sharedServer, controlPlane, resolveRequest(request, network, controlPlane), network),
  );
}

async function check(
  sharedServer: SharedServer,
  controlPlane: ControlPlane,
  resolution: Resolution,
  network: Network,
): Promise<LiveCheck> {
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
      ? checkIdentity(sharedServer.explorer, access)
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

const identityStep = (verdict: Verdict, detail: string): CheckStep => checkStep('identity', verdict, detail);

/**
 * Reads back the ServiceAccount that the control plane's token was issued to. Its UID is in no other cluster, whereas
 * `/readyz` answers for any path, and some builds of kplane accept a token in any cluster.
 */
async function checkIdentity(explorer: Explorer, access: Access): Promise<CheckStep> {
  const account = tokenAccount(access.user.token);
  if (!account) return identityStep('unknown', "Its kubeconfig holds no ServiceAccount's token to prove it with.");
  try {
    const found = await explorer.visit(access, ({ client }) => client.get(SERVICE_ACCOUNTS, account));
    return found?.metadata?.uid === account.uid
      ? identityStep('ok', 'It ends in this control plane: its admin account is there, with the same UID.')
      : identityStep('broken', "It ends in another cluster: this control plane's admin account is not there.");
  } catch (error) {
    if (!isAppError(error)) throw error;
    if (error.code === 'KubeconfigUnavailable')
      return identityStep(
        'broken',
        "This control plane's token is refused. The URL ends in another cluster, or the token has expired.",
      );
    return identityStep(
      'unknown',
      error.code === 'Forbidden' ? `The token is given no rights there. ${LATE_ROLES}` : error.message,
    );
  }
}
