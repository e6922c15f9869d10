import { servedPath } from '@/lib/endpoints/urls';
import { bindRole } from '@/lib/install/roles';
import { DEFAULT_PREFIX } from '@/lib/kplane';
import * as kinds from '@/lib/kube/resources';
import { kubeconfigSecret } from '@/lib/names/operator';
import { pathOf } from '@/lib/schemas/control-plane';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CLASSES, CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { createWithNamespace } from '../../kube/create';
import { ignoring } from '../../kube/errors';
import { GATEWAY_CLASS_NAME, SANDBOX_GATEWAY_CRDS, seedGateway } from './gateway';
import type { Scenario, Seeding } from '../seed';

const starter = { classRef: { name: 'starter' }, endpointRef: { name: 'shared' } };

const FLEET: ControlPlane[] = [
  {
    metadata: { name: 'payments', labels: { team: 'acme', env: 'dev' } },
    spec: { classRef: { name: 'ephemeral' }, endpointRef: { name: 'payments-endpoint' } },
  },
  {
    metadata: { name: 'search', labels: { team: 'acme', env: 'staging' } },
    spec: { ...starter, virtual: { clusterPath: 'search-v2' } },
  },
  {
    metadata: { name: 'research-protein-folding-simulation-europe-west-gpu-batch-01', labels: { team: 'globex' } },
    spec: starter,
  },
  // The operator gives this one its Endpoint and its route.
  { metadata: { name: 'storefront', labels: { env: 'prod' } }, spec: { classRef: { name: GATEWAY_CLASS_NAME } } },
];

/** A fleet from before kplane's kinds were namespaced, with one of each thing that a migration could get wrong. */
export const legacy: Scenario = {
  crds: [...kplaneCrds('Cluster'), ...SANDBOX_GATEWAY_CRDS],
  users: {
    'acme-owner': 'Owns acme, which holds no control planes until they migrate',
    auditor: 'Reads across the cluster, and will go on doing so',
  },
  async seed(seeding) {
    const { add, routerUrl } = seeding;
    await seedGateway(seeding);
    await add(CLASSES, { metadata: { name: 'ephemeral' }, spec: { deletionPolicy: 'Destroy' } });
    await add(kinds.NAMESPACES, { metadata: { name: 'acme' } });
    await add(kinds.ROLE_BINDINGS, bindRole('planedeck-owner', { kind: 'User', name: 'acme-owner' }, 'acme'));
    await add(kinds.CLUSTER_ROLE_BINDINGS, bindRole('planedeck-viewer', { kind: 'User', name: 'auditor' }));

    const urls = {
      shared: routerUrl,
      'payments-endpoint': routerUrl + servedPath('payments'),
      'retired-endpoint': 'https://retired.example.com',
    };
    for (const [name, endpoint] of Object.entries(urls)) {
      await add(ENDPOINTS, { metadata: { name }, spec: { endpoint, externalEndpoint: endpoint } });
    }
    for (const controlPlane of FLEET) await add(CONTROL_PLANES, controlPlane);
    await add(REGISTRATIONS, {
      metadata: { name: 'search-services' },
      spec: {
        controlPlaneRef: { name: 'search' },
        kubeconfigSecretRef: { namespace: `${DEFAULT_PREFIX}search`, name: kubeconfigSecret('search').value },
        mode: 'Shared',
        services: ['Controllers', 'Scheduler'],
      },
    });
    await Promise.all(FLEET.map((controlPlane) => storeData(seeding, controlPlane)));
  },
};

async function storeData({ clusters }: Seeding, controlPlane: ControlPlane): Promise<void> {
  const ledger = { metadata: { namespace: 'default', name: 'ledger' }, data: { owner: controlPlane.metadata.name } };
  await clusters.administer(pathOf(controlPlane), (admin) =>
    createWithNamespace(admin, kinds.CONFIG_MAPS, ledger).catch(ignoring(409)),
  );
}
