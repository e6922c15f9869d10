import { LEVELS, permissionsFor, type Level } from '@/lib/access/levels';
import { tokenAccount } from '@/lib/control-planes/kubeconfig';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import { isAppError } from '@/lib/errors';
import { isVisible } from '@/lib/fleet/query';
import { labelFault, subdomainFault } from '@/lib/kube/dns';
import type { Ref } from '@/lib/kube/object';
import { SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { traceUrl, type TraceResult } from '@/lib/routing/explain';
import { traceOf, type Hop } from '@/lib/routing/hop';
import {
  hasProxyPath,
  isAtFront,
  nearMissHop,
  readProxyUrl,
  traceProxyUrl,
  type Contact,
  type Front,
  type Visited,
} from '@/lib/routing/proxy';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { ProxyAddress } from '../access/certificate';
import type { Actor } from '../cluster/actor';
import type { Context, Services } from '../cluster/cluster';
import { openAudit } from '../findings/auditor';
import { checkedAccess } from '../shared-server/access';
import { requireAuthorization } from '../shared-server/upstreams';
import { withManifests } from './manifests';

/**
 * A POST, though it changes nothing: a pasted URL may hold a token, which has no place in an access log. The URL is
 * never connected to. Planedeck's own only names a control plane, which is then reached as the proxy reaches it.
 */
export async function createTrace(
  context: Context,
  address: ProxyAddress,
  { url: text }: { url: string },
): Promise<TraceResult> {
  const url = parseHttpUrl(text);
  if (!url) return traceThroughObjects(context, text);

  const { services } = await context.cluster.openList(context.actor);
  const front: Front = {
    ...address,
    isReadOnly: !context.actor.client.canWrite,
    isInTouch: services.grants.areCurrent,
  };
  const only = (first: Hop): TraceResult => ({ ...traceOf(text, [first]), controlPlanes: [] });
  if (!isAtFront(url, front) || !hasProxyPath(url)) {
    const trace = await traceThroughObjects(context, text);
    const nearMiss = trace.verdict === 'unknown' && trace.hops.length === 1 && nearMissHop(url, front);
    return nearMiss ? only(nearMiss) : trace;
  }
  const asked = readProxyUrl(url);
  if ('verdict' in asked) return only(asked);
  return traceProxyUrl(url, asked, front, await visit(context, asked.controlPlane), services.network);
}

async function traceThroughObjects(context: Context, url: string): Promise<TraceResult> {
  const { audit, rights } = await openAudit(context);
  const { network } = audit.inputs;
  const { visibility } = rights;
  const reader = { canSee: (namespace?: string) => isVisible(visibility, namespace), seesAll: visibility === 'all' };
  return withManifests(traceUrl(url, network, reader), network, context.actor);
}

/** The review comes before any look at the fleet, so that neither the answer nor its time tells what exists. */
async function visit({ cluster, actor }: Context, ref: Ref): Promise<Visited | 'absent' | 'hidden'> {
  const wanted = permission('get', CONTROL_PLANES, ref);
  const isWellNamed = !subdomainFault(ref.name) && !(ref.namespace && labelFault(ref.namespace));
  if (!isWellNamed || !(await actor.can(wanted))) return 'hidden';
  // A control plane has a namespace in its URL exactly if the CRD is namespaced.
  if (Boolean(ref.namespace) !== (cluster.scope === 'Namespaced')) return 'absent';
  const { fleet, read, services } = await cluster.open(actor, wanted);
  const controlPlane = fleet.controlPlanes.get(ref) ?? (await read(CONTROL_PLANES, ref));
  if (!controlPlane) return 'absent';

  const level = await highestLevel(actor, ref);
  const own = services.grants
    .living(controlPlane)
    .filter(({ name, user }) => !name && user.username === actor.identity.username);
  const contact = controlPlane.metadata.deletionTimestamp ? undefined : await contactOf(services, controlPlane, level);
  return { controlPlane, level, tokens: (await services.grants.working(own)).length, contact };
}

async function highestLevel(actor: Actor, ref: Ref): Promise<Level | undefined> {
  for (const level of LEVELS.toReversed()) if (await actor.canAny(permissionsFor(level, ref))) return level;
  return undefined;
}

/** Makes the checks that the proxy makes before it passes a request on, and then one read. It writes nothing. */
async function contactOf(services: Services, controlPlane: ControlPlane, level: Level | undefined): Promise<Contact> {
  if (!(await services.claims.holdsClaim(controlPlane))) return { outcome: 'unclaimed' };
  let host: string | undefined;
  try {
    const access = await checkedAccess(services, controlPlane);
    if (!access.user.token)
      return { outcome: 'no-credential', message: "The operator's kubeconfig holds no token, which Planedeck needs." };
    const account = tokenAccount(access.user.token);
    const answer = await access.explorer.visit(access, async ({ client, address }) => {
      host = new URL(address).host;
      if (account) return { host, isOwn: (await client.get(SERVICE_ACCOUNTS, account))?.metadata?.uid === account.uid };
      await client.request({ method: 'GET', path: '/api' });
      return { host, isOwn: undefined };
    });
    const viewRefusal = level === 'view' ? await requireAuthorization(access).catch(refusalIn) : undefined;
    return { outcome: 'answered', ...answer, viewRefusal: viewRefusal ?? undefined };
  } catch (error) {
    const message = refusalIn(error);
    if (!isAppError(error, 'KubeconfigUnavailable', 'Forbidden')) return { outcome: 'unreachable', message };
    return host ? { outcome: 'refused', host, message } : { outcome: 'no-credential', message };
  }
}

function refusalIn(error: unknown): string {
  if (!isAppError(error)) throw error;
  return error.message;
}
