import { AppError, isAppError } from '@/lib/errors';
import { CRDS, NAMESPACES, resourcePath, SECRETS, type Resource } from '@/lib/kube/resources';
import { readDefinition } from '@/lib/mapper/discovery';
import { permission } from '@/lib/rbac/permissions';
import type { Strangers } from '@/lib/routing/server-report';
import type { KubeClient } from '../kube/client';
import { isKubeError } from '../kube/errors';
import { reviewAccessOf } from '../kube/reviews';
import type { Access, Explorer } from './explorer';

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
    ? admitted('The shared API server asks for credentials, but lets any user that has some read Secrets.')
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
