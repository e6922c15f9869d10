import { claimRecord } from '@/lib/claims/claim';
import { buildGrant } from '@/lib/endpoints/managed';
import { GRANTS } from '@/lib/gateway/kinds';
import { DEFAULT_BACKEND, DEFAULT_PREFIX, NAME_LABEL } from '@/lib/kplane';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { CLASSES, CONTROL_PLANES } from '@/lib/schemas/kinds';
import { expose, unmanaged } from '../operator/gateway';
import { GATEWAY_CLASS_NAME } from './gateway';
import type { Seeding } from './scenario';

/** What goes wrong when teams use kubectl and kplane's own operator, in namespaces that nothing else here uses. */
export async function seedFaults(seeding: Seeding): Promise<void> {
  const { add, client } = seeding;

  // One name in two namespaces is one cluster path and one hostname.
  for (const namespace of ['hooli', 'initech']) {
    await addAsOperatorWould(seeding, namespace, 'reports');
    await add(GRANTS, unmanaged(buildGrant(namespace, DEFAULT_BACKEND)));
  }
  // Nobody has added the grant that the operator leaves out.
  await addAsOperatorWould(seeding, 'umbrella', 'billing');

  // What is left of a control plane whose finalizer was removed by hand.
  const leftover = { name: `${DEFAULT_PREFIX}umbrella-archive`, labels: { [NAME_LABEL]: 'archive' } };
  await add(NAMESPACES, { metadata: leftover });
  const namespaceUid = (await client.get(NAMESPACES, { name: 'umbrella' }))?.metadata.uid ?? '';
  const holder = { namespace: 'umbrella', namespaceUid, name: 'archive' };
  await add(CONFIG_MAPS, claimRecord({ path: 'archive', holder, seen: true, claimedAt: new Date().toISOString() }));
}

async function addAsOperatorWould({ add, client }: Seeding, namespace: string, name: string): Promise<void> {
  const classRef = { name: GATEWAY_CLASS_NAME };
  await add(CONTROL_PLANES, { metadata: { namespace, name }, spec: { classRef } });
  const controlPlane = await client.get(CONTROL_PLANES, { namespace, name });
  const gateway = (await client.get(CLASSES, classRef))?.spec.gateway;
  if (!controlPlane || !gateway) throw new Error(`${namespace}/${name} has no gateway.`);
  await expose(client, controlPlane, gateway);
}
