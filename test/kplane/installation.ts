import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { INGRESS_CONFIG, KPLANE_NAMESPACE } from '@/lib/kplane';
import { CONFIG_MAPS, SECRETS } from '@/lib/kube/resources';
import { ENDPOINT_SLICES } from '@/lib/routing/kinds';
import { kplaneCrds } from '@/lib/schemas/crd';
import { createWithNamespace } from '@/server/kube/create';
import { runDeployments } from '@/server/sandbox/deployments';
import { freePort } from '@/server/sandbox/ports';
import { slice } from '../routing/objects';
import { startCluster } from '../support/cluster';
import { kubernetesRelease } from '../support/conda';
import { startFront, virtualClustersOf } from '../support/front';
import { REFERENCE, referenceCrds } from '../support/kube';
import { runOperatorDeployment } from './kubelet';
import { openLaptop } from './laptop';
import { startServices } from './services';

export const IMAGES = { cluster: 'controlplane-operator:cluster', namespaced: 'controlplane-operator:namespaced' };

/** Kubernetes 1.29 as the real `kplane up` leaves it, with the real cluster-scoped operator running. */
export async function startKplane(users: string[]) {
  const programs = await kubernetesRelease('1.29');
  if (!programs) throw new Error('These tests need Kubernetes 1.29. Install micromamba, mamba or conda to fetch it.');
  const cluster = await startCluster({ users, programs, values: null });
  const { admin, kubernetes, directory } = cluster;
  const undo: (() => unknown)[] = [cluster.stop];
  async function stop() {
    for (const step of undo.toReversed()) await step();
  }

  try {
    // For a cluster that exists, the CLI takes the port from here.
    const ingressPort = await freePort();
    const { metadata } = await createWithNamespace(admin, CONFIG_MAPS, {
      metadata: { namespace: KPLANE_NAMESPACE, name: INGRESS_CONFIG.name },
      data: { [INGRESS_CONFIG.key]: String(ingressPort) },
    });
    const laptop = openLaptop(join(directory, 'home'), kubernetes);
    await laptop.kplane('up', '--crd-source', writeCrds(join(directory, 'crds')), '--operator-image', IMAGES.cluster);
    if ((await admin.get(CONFIG_MAPS, metadata)).data[INGRESS_CONFIG.key] !== String(ingressPort))
      throw new Error("The CLI chose another ingress port, where something that is not the test's may listen.");
    await kubernetes.startControllers();
    // No pod runs, so nothing else would tell Planedeck that the Service has an endpoint.
    await admin.create(ENDPOINT_SLICES, slice());

    const secret = async (name: string, key: string) =>
      atob((await admin.get(SECRETS, { namespace: KPLANE_NAMESPACE, name })).data[key]);
    const front = await startFront(virtualClustersOf(kubernetes), {
      ingressPort,
      certificate: {
        cert: await secret('kplane-apiserver-tls', 'tls.crt'),
        key: await secret('kplane-apiserver-tls', 'tls.key'),
      },
      mastersToken: (await secret('apiserver-token-auth', 'token.csv')).split(',')[0],
    });
    undo.push(front.close);
    const services = await startServices(kubernetes, front.serviceUrl);
    undo.push(services.close);

    const images = {
      [IMAGES.cluster]: process.env.PLANEDECK_KPLANE_OPERATOR_CLUSTER,
      [IMAGES.namespaced]: process.env.PLANEDECK_KPLANE_OPERATOR_NAMESPACED,
    };
    const operator = runOperatorDeployment(kubernetes, { directory, images, services });
    undo.push(operator.stop);
    const node = new AbortController();
    const controllers = runDeployments(kubernetes, join(directory, 'pods'), node.signal);
    undo.push(() => (node.abort(), controllers));
    return { cluster, laptop, front, operator, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** The cluster-scoped CRDs, as a folder for kustomize: kplane's own files where the tests have them. */
function writeCrds(folder: string) {
  const items = REFERENCE ? referenceCrds('kplane-crds/cluster') : kplaneCrds('Cluster');
  mkdirSync(folder);
  writeFileSync(join(folder, 'crds.json'), JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  writeFileSync(join(folder, 'kustomization.yaml'), 'resources: [crds.json]\n');
  return folder;
}
