import { pipelinesNamespace } from '@/lib/install/confinement';
import { bindRole } from '@/lib/install/roles';
import { NAMESPACES, ROLE_BINDINGS } from '@/lib/kube/resources';
import { PIPELINES_NAMESPACE } from '@/lib/state';
import type { KubeClient } from '../kube/client';

/** Does for `user` what the chart does for Planedeck's service account when it is given an issuer. */
export async function preparePipelinesNamespace(client: KubeClient, user: string): Promise<void> {
  await client.apply(NAMESPACES, pipelinesNamespace);
  await client.apply(ROLE_BINDINGS, bindRole('planedeck-pipelines', { kind: 'User', name: user }, PIPELINES_NAMESPACE));
}
