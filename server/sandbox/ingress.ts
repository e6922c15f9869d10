import type { IncomingHttpHeaders } from 'node:http';
import { IMPERSONATE_USER } from '@/lib/gateway/impersonation';
import { INGRESS_CONTROLLER_CONFIG } from '@/lib/kplane';
import { keyOf, refOf } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import type { KubeClient } from '../kube/client';
import { createWithNamespace } from '../kube/create';
import { ignoring } from '../kube/errors';

/* The router stands in for kplane's Ingress too. Like ingress-nginx, it passes impersonation until it is told not to. */

const { key, ...CONTROLLER } = INGRESS_CONTROLLER_CONFIG;

/** The controller's ConfigMap, empty as `kplane up` leaves it. */
export async function addIngressConfig(client: KubeClient): Promise<void> {
  await createWithNamespace(client, CONFIG_MAPS, { metadata: CONTROLLER }).catch(ignoring(409));
}

/** Without the impersonation headers to which the controller's `proxy-set-headers` gives an empty value. */
export async function headersPastIngress(
  client: KubeClient,
  headers: IncomingHttpHeaders,
): Promise<IncomingHttpHeaders> {
  if (!Object.keys(headers).some((name) => name.startsWith('impersonate-'))) return headers;
  const source = (await client.get(CONFIG_MAPS, CONTROLLER))?.data?.[key];
  const set = source?.includes('/') ? (await client.get(CONFIG_MAPS, refOf(source)))?.data : undefined;
  const removed = Object.entries(set ?? {}).flatMap(([name, value]) => (value === '' ? name.toLowerCase() : []));
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !removed.includes(name)));
}

/** What an admin does to follow the remedy of ImpersonationPassed. */
export async function dropImpersonationAtIngress(client: KubeClient): Promise<void> {
  const metadata = { namespace: CONTROLLER.namespace, name: 'drop-impersonation' };
  await client.apply(CONFIG_MAPS, { metadata, data: { [IMPERSONATE_USER]: '' } });
  await client.patch(CONFIG_MAPS, CONTROLLER, { data: { [key]: keyOf(metadata) } });
}
