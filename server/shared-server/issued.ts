import { readKubeconfig, type KubeconfigContext } from '@/lib/control-planes/kubeconfig';
import { leadsTo, pathsNamedBy } from '@/lib/endpoints/urls';
import { KUBECONFIG_KEYS } from '@/lib/kplane';
import { SECRETS } from '@/lib/kube/resources';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { KubeClient } from '../kube/client';

/** The two kubeconfigs that the operator wrote for a control plane. */
export type OperatorKubeconfigs = Record<keyof typeof KUBECONFIG_KEYS, KubeconfigContext>;

export async function readIssued(
  service: KubeClient,
  { metadata, status }: ControlPlane,
): Promise<OperatorKubeconfigs | undefined> {
  const { namespace = metadata.namespace, name } = status?.kubeconfigSecretRef ?? {};
  const secret = namespace && name ? await service.get(SECRETS, { namespace, name }) : undefined;
  const read = (key: string): KubeconfigContext | undefined =>
    readKubeconfig(Buffer.from(secret?.data?.[key] ?? '', 'base64').toString());
  const internal = read(KUBECONFIG_KEYS.internal);
  return internal && { internal, external: read(KUBECONFIG_KEYS.external) ?? internal };
}

/** Two control planes can share a Secret, or an Endpoint can name another's path. The URL shows whose token this is. */
export function isIssuedFor(
  path: string,
  issued: OperatorKubeconfigs,
  endpoint: keyof OperatorKubeconfigs = 'external',
): boolean {
  const named = pathsNamedBy(issued[endpoint].cluster.server);
  return leadsTo(issued.internal.cluster.server, path) && named.every((each) => each === path);
}
