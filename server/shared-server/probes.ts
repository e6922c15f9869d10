import { setImmediate } from 'node:timers/promises';
import { checkRefusal } from '@/lib/endpoints/origins';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import { AppError, isAppError } from '@/lib/errors';
import { dropsImpersonation } from '@/lib/gateway/impersonation';
import { keyOf } from '@/lib/kube/object';
import { destinationOf, requestTo, resolveRequest, urlOf } from '@/lib/routing/resolution';
import type { Network } from '@/lib/routing/network';
import type { Impersonation, Strangers } from '@/lib/routing/server-report';
import { CRDS, NAMESPACES, resourcePath, SECRETS, type Resource } from '@/lib/kube/resources';
import { readDefinition } from '@/lib/mapper/discovery';
import { permission } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { KubeClient } from '../kube/client';
import { isKubeError } from '../kube/errors';
import { reviewAccessOf, reviewUser } from '../kube/reviews';
import { mapAtOnce } from '../process/timing';
import type { Access, Explorer } from './explorer';
import type { SharedServer } from './shared-server';

/** Nobody has this name, and no binding gives it anything. */
const MADE_UP_USER = 'planedeck:made-up-user';
const WAYS_ASKED = 10;
const WAYS_AT_ONCE = 4;
/** For each way in. They are of different tenants, since one tenant can keep its own from answering. */
const SAMPLES = 3;
const SORTED_AT_ONCE = 500;

/*
 * The server's flags prove nothing: new builds enforce RBAC whatever --authorization-mode says, and old ones honour it
 * but ask for no credentials on custom resources.
 */

const admitted = (detail: string): Strangers => ({ answer: 'admitted', detail });
const refused = (detail: string): Strangers => ({ answer: 'refused', detail });
const listed = (what: string): Strangers =>
  admitted(`The shared API server listed a control plane's ${what} for a request with no credentials.`);

/** What one control plane shows of built-in types, and of custom resources if it has a CRD. It writes nothing. */
export async function askAsStranger(
  explorer: Explorer,
  access: Access,
): Promise<{ builtin: Strangers; custom?: Strangers }> {
  const mayList = (type: Resource): Promise<boolean> =>
    explorer.visit({ ...access, user: {} }, ({ client }) => isListed(client, type));
  try {
    if (await mayList(NAMESPACES)) return { builtin: listed('namespaces') };
  } catch (error) {
    if (!isAppError(error)) throw error;
    return { builtin: { answer: 'unknown', detail: error.message } };
  }

  const inside = <T>(work: (client: KubeClient) => Promise<T>): Promise<T | undefined> =>
    explorer.visit(access, ({ client }) => work(client)).catch(() => undefined);
  const [allowsAnyone, custom] = access.user.token
    ? await Promise.all([inside(allowsUnknownUser), inside(someCustomType)])
    : [];
  const isCustomOpen = custom && (await mayList(custom).catch(() => undefined));
  const builtin = allowsAnyone
    ? admitted('The shared API server asks for credentials, but lets any user who has them read Secrets.')
    : refused('It refused a request with no credentials.');
  if (isCustomOpen === undefined) return { builtin };
  if (isCustomOpen) return { builtin, custom: listed('custom resources') };
  return { builtin, custom: refused('It refused requests with no credentials, for custom resources too.') };
}

async function isListed(client: KubeClient, type: Resource): Promise<boolean> {
  try {
    const list = await firstOf(client, type);
    if (list?.items === undefined) throw new AppError('Unavailable', 'What answers there is not Kubernetes.');
    return true;
  } catch (error) {
    // Without a reason it is the refusal of some proxy in front.
    if (isKubeError(error, 401, 403) && error.reason) return false;
    throw error;
  }
}

function allowsUnknownUser(client: KubeClient): Promise<boolean> {
  return reviewAccessOf(client, { username: 'planedeck:stranger' }, permission('get', SECRETS));
}

async function someCustomType(client: KubeClient): Promise<Resource | undefined> {
  return readDefinition((await firstOf(client, CRDS))?.items?.[0])[0];
}

function firstOf(client: KubeClient, type: Resource): Promise<{ items?: unknown[] } | null> {
  return client.request({ method: 'GET', path: resourcePath(type), query: { limit: 1 } });
}

/**
 * Asks whether impersonation headers reach the shared API server, once for each way in that `samplesByWay` has found.
 * It stores nothing there.
 */
export async function askAboutImpersonation(
  { server, explorer, network }: { server: SharedServer; explorer: Explorer; network: Network },
  samplesOfWays: ReadonlyMap<string, ControlPlane[]>,
): Promise<Impersonation[]> {
  async function askThrough(controlPlane: ControlPlane): Promise<Impersonation['answer']> {
    const path = pathOf(controlPlane);
    const url = urlOf(controlPlane, 'external', network)?.url ?? '';
    const request = requestTo(url);
    const refusal = checkRefusal(url, path, server.origins);
    if (refusal || !request) throw new AppError('OriginNotAllowed', refusal ?? '');
    if (destinationOf(resolveRequest(request, network, controlPlane), path, network, server.origins) !== 'own')
      throw new AppError(
        'OriginNotAllowed',
        'The routes do not show that it ends at the shared API server, so no credential was sent. See Routing.',
      );
    const issued = await server.issuedFor(controlPlane);
    if (!issued) throw new AppError('KubeconfigUnavailable', 'No control plane there has a kubeconfig to ask with.');
    const access = await server.access(controlPlane, issued, request.url.origin + request.base);
    return explorer.visit(access, ({ client }) => askAsMadeUpUser(client));
  }

  const ways = [...samplesOfWays];
  const answers = await mapAtOnce(WAYS_AT_ONCE, ways.slice(0, WAYS_ASKED), async ([way, samples]) => {
    let obstacle: string | undefined;
    for (const controlPlane of samples) {
      try {
        return { way, answer: await askThrough(controlPlane) };
      } catch (error) {
        if (!isAppError(error)) throw error;
        obstacle ??= error.message;
      }
    }
    return { way, answer: 'unknown', obstacle } as const;
  });
  if (ways.length <= WAYS_ASKED) return answers;
  const obstacle = `Only the first ${WAYS_ASKED} ways in are asked.`;
  return [...answers, { way: `${ways.length - WAYS_ASKED} further ways in`, answer: 'unknown', obstacle }];
}

/** A few of these control planes for each way in that their external URLs use. */
export async function samplesByWay(
  controlPlanes: Iterable<ControlPlane>,
  network: Network,
): Promise<Map<string, ControlPlane[]>> {
  const ways = new Map<string, ControlPlane[]>();
  let sorted = 0;
  for (const controlPlane of controlPlanes) {
    if (++sorted % SORTED_AT_ONCE === 0) await setImmediate();
    const way = wayOf(controlPlane, network);
    const samples = (way && ways.get(way)) || [];
    const isNewTenant = samples.every(({ metadata }) => metadata.namespace !== controlPlane.metadata.namespace);
    if (way && isNewTenant && samples.length < SAMPLES) ways.set(way, [...samples, controlPlane]);
  }
  return ways;
}

/** Control planes that share a way in get the same answer. Under one Gateway, that depends on each one's own route. */
function wayOf(controlPlane: ControlPlane, network: Network): string | undefined {
  const url = parseHttpUrl(urlOf(controlPlane, 'external', network)?.url);
  const routes = network.routesOwnedBy(controlPlane.metadata);
  const gateway = network.fleet.classOf(controlPlane)?.spec.gateway?.parentRef;
  if (!url || !gateway || routes.length === 0 || network.isConfigured(url)) return url?.origin;
  const filter = routes.every(dropsImpersonation) ? 'filtered' : 'unfiltered';
  return `the ${filter} routes of the Gateway ${keyOf(gateway)}`;
}

/** The server says who it takes the caller for. A refusal that names the made-up user shows as much. */
async function askAsMadeUpUser(client: KubeClient): Promise<Impersonation['answer']> {
  const whoAmI = async (impersonate?: string): Promise<string> => {
    const { username } = await reviewUser(client, impersonate);
    if (!username) throw new AppError('Unavailable', 'What answers there is not Kubernetes.');
    return username;
  };
  try {
    return (await whoAmI(MADE_UP_USER)) === MADE_UP_USER ? 'passed' : 'stopped';
  } catch (error) {
    if (!isKubeError(error, 400, 403)) throw error;
    if (error.message.includes(MADE_UP_USER)) return 'passed';
    // A proxy in front may refuse the header instead of removing it. That counts if it lets the rest through.
    await whoAmI();
    return 'stopped';
  }
}
