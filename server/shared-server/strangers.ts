import { AppError, isAppError } from '@/lib/errors';
import type { KubeObject } from '@/lib/kube/object';
import { CRDS, NAMESPACES, resourcePath, type Resource } from '@/lib/kube/resources';
import { readDefinition } from '@/lib/mapper/discovery';
import type { Strangers } from '@/lib/routing/server-report';
import type { KubeClient } from '../kube/client';
import { isKubeError } from '../kube/errors';
import type { Access, Explorer } from './explorer';

/*
 * The server's flags prove nothing: new builds enforce RBAC whatever --authorization-mode says, and old ones honour it
 * but ask for no credentials on custom resources.
 */

const admitted = (detail: string): Strangers => ({ answer: 'admitted', detail });
const refused = (detail: string): Strangers => ({ answer: 'refused', detail });

/** What one control plane shows of built-in types, and of custom resources if it has a CRD. It writes nothing. */
export async function askAsStranger(
  explorer: Explorer,
  access: Access,
): Promise<{ builtin: Strangers; custom?: Strangers }> {
  const mayList = (type: Resource): Promise<boolean> =>
    explorer.visit({ ...access, user: {} }, ({ client }) => isListed(client, type));
  try {
    if (await mayList(NAMESPACES))
      return {
        builtin: admitted(
          "The shared API server listed a control plane's namespaces for a request with no credentials.",
        ),
      };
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
  return {
    builtin: allowsAnyone
      ? admitted('The shared API server asks for credentials, but lets any user that has some read Secrets.')
      : refused('It refused a request with no credentials.'),
    custom:
      isCustomOpen === undefined
        ? undefined
        : isCustomOpen
          ? admitted(
              "The shared API server listed a control plane's custom resources for a request with no credentials.",
            )
          : refused('It refused requests with no credentials, for custom resources too.'),
  };
}

async function isListed(client: KubeClient, type: Resource): Promise<boolean> {
  try {
    const list = await client.request<{ items?: unknown }>({
      method: 'GET',
      path: resourcePath(type),
      query: { limit: 1 },
    });
    if (list?.items === undefined) throw new AppError('Unavailable', 'What answers there is not Kubernetes.');
    return true;
  } catch (error) {
    // Without a reason it is the refusal of some proxy in front.
    if (isKubeError(error, 401, 403) && error.reason) return false;
    throw error;
  }
}

async function allowsUnknownUser(client: KubeClient): Promise<boolean> {
  const { status } = await client.request<{ status?: { allowed?: boolean } }>({
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
    body: { spec: { user: 'planedeck:stranger', resourceAttributes: { verb: 'get', resource: 'secrets' } } },
  });
  return status?.allowed === true;
}

async function someCustomType(client: KubeClient): Promise<Resource | undefined> {
  const { items } = await client.request<{ items: KubeObject[] }>({
    method: 'GET',
    path: resourcePath(CRDS),
    query: { limit: 1 },
  });
  return readDefinition(items[0])[0];
}
