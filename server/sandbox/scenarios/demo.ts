import { claimRecord } from '@/lib/claims/claim';
import { draftControlPlane, type DraftInput } from '@/lib/control-planes/draft';
import { buildGrant } from '@/lib/endpoints/managed';
import { WritableFleet } from '@/lib/fleet/fleet';
import { GRANTS } from '@/lib/gateway/kinds';
import { bindRole, type RoleName } from '@/lib/install/roles';
import { DEFAULT_BACKEND, DEFAULT_PREFIX, NAME_LABEL } from '@/lib/kplane';
import type { RoleBinding } from '@/lib/kube/core';
import { CONFIG_MAPS, NAMESPACES, ROLE_BINDINGS } from '@/lib/kube/resources';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CLASSES, CLUSTER_BLUEPRINTS, CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import { copyBinding } from '@/lib/tenants/copies';
import { byOrganisation, tenantRecord } from '@/lib/tenants/record';
import { Tree, type Entry } from '@/lib/tenants/tree';
import { seedAddon, WITHOUT_ADDON } from './demo-addon';
import { GATEWAY_CLASS_NAME, SANDBOX_GATEWAY_CRDS, seedGateway } from './gateway';
import { dropImpersonationAtIngress } from '../router';
import { expose, unmanaged } from '../operator/control-planes';
import type { Scenario, Seeding } from '../seed';

const TENANTS = [
  {
    name: 'acme',
    quota: 60,
    details: { displayName: 'Acme', contact: 'platform@acme.example', costCentre: 'CC-1042' },
  },
  { name: 'acme-payments', parent: 'acme', quota: 20 },
  { name: 'acme-search', parent: 'acme', quota: 10 },
  { name: 'globex', quota: 40 },
  { name: 'globex-research', parent: 'globex', quota: 15 },
];

const MEMBERS: { name: string; description: string; role: RoleName; namespace: string }[] = [
  { name: 'acme-owner', description: 'Owns acme and its two projects', role: 'planedeck-owner', namespace: 'acme' },
  {
    name: 'payments-editor',
    description: 'Creates and edits in acme-payments',
    role: 'planedeck-editor',
    namespace: 'acme-payments',
  },
  {
    name: 'payments-viewer',
    description: 'Reads acme-payments, without kubeconfigs',
    role: 'planedeck-viewer',
    namespace: 'acme-payments',
  },
  { name: 'globex-owner', description: 'Owns globex and its project', role: 'planedeck-owner', namespace: 'globex' },
];

const DRAFTS: DraftInput[] = [
  { namespace: 'acme-payments', name: 'dev', className: 'starter', labels: { env: 'dev' } },
  { namespace: 'globex-research', name: 'dev', className: 'ephemeral', labels: { env: 'dev' } },
  { namespace: 'acme-payments', name: 'checkout', className: GATEWAY_CLASS_NAME, labels: { env: 'prod' } },
  { namespace: 'acme-search', name: 'indexer', className: 'starter', labels: { env: 'staging' } },
  { namespace: 'globex', name: 'shared-services', className: GATEWAY_CLASS_NAME, labels: { env: 'prod' } },
  { namespace: 'globex-research', name: 'protein-folding-simulation-europe-west-gpu-batch', className: 'starter' },
];

export const demo: Scenario = {
  crds: [...kplaneCrds('Namespaced'), ...SANDBOX_GATEWAY_CRDS],
  users: {
    ...Object.fromEntries(MEMBERS.map(({ name, description }) => [name, description])),
    newcomer: 'Has nothing yet, and may make one organisation',
  },
  newcomers: ['newcomer'],
  async seed(seeding) {
    const { add } = seeding;
    await seedGateway(seeding);
    await dropImpersonationAtIngress(seeding.client);
    await add(CLASSES, { metadata: { name: 'ephemeral' }, spec: { deletionPolicy: 'Destroy' } });
    const members = MEMBERS.map(({ name, role, namespace }) => bindRole(role, { kind: 'User', name }, namespace));
    await seedTenants(seeding, TENANTS, members);

    // Applied as a GitOps tool would, so the claims and endpoints come from the reconcilers.
    const nothing = new WritableFleet();
    for (const draft of DRAFTS) await add(CONTROL_PLANES, draftControlPlane(draft, nothing).object);
    await add(REGISTRATIONS, {
      metadata: { namespace: 'acme-payments', name: 'checkout-services' },
      spec: { controlPlaneRef: { name: 'checkout' }, mode: 'Shared', services: ['Controllers', 'Scheduler'] },
    });
    await seedBlueprints(seeding);
    await seedFaults(seeding);
    // Last, since a control plane that is older than an add-on does not wait for it.
    await seedAddon(seeding);
  },
};

/** Makes the namespaces, their tree and their members. The copies are made too, so that access is there from the start. */
async function seedTenants(
  { add, client }: Seeding,
  tenants: Omit<Entry, 'uid'>[],
  members: RoleBinding[],
): Promise<void> {
  const entries: Entry[] = [];
  for (const tenant of tenants) {
    const { name } = tenant;
    await add(NAMESPACES, { metadata: { name } });
    entries.push({ ...tenant, uid: (await client.get(NAMESPACES, { name }))?.metadata.uid ?? '' });
  }
  const tree = new Tree(entries);
  for (const [name, part] of byOrganisation(tree)) await add(CONFIG_MAPS, tenantRecord(name, { tree: part }));
  for (const binding of members) {
    await add(ROLE_BINDINGS, binding);
    for (const { name } of tree.subtree(binding.metadata.namespace ?? '').slice(1))
      await add(ROLE_BINDINGS, copyBinding(binding, name));
  }
}

async function seedBlueprints({ add }: Seeding): Promise<void> {
  await add(CLUSTER_BLUEPRINTS, {
    metadata: { name: 'standard' },
    spec: {
      description: "The platform team's offer, from a throwaway to a control plane with its own hostname.",
      controlPlane: { className: 'starter', registration: { mode: 'Shared', services: ['Controllers', 'Scheduler'] } },
      variants: [
        {
          name: 'development',
          description: 'For experiments. It expires, and that erases its data.',
          lifetime: '7d',
          className: 'ephemeral',
          labels: { env: 'dev' },
        },
        {
          name: 'staging',
          description: 'For trying a release. It keeps its data.',
          labels: { env: 'staging' },
        },
        {
          name: 'production',
          description: 'Has its own hostname, through the gateway.',
          className: GATEWAY_CLASS_NAME,
          labels: { env: 'prod' },
        },
      ],
      patches: [
        {
          name: 'keep-data',
          selector: { kind: 'ControlPlane', variants: ['staging', 'prod*'] },
          jsonPatches: [
            { op: 'add', path: '/spec/deletionPolicy', value: 'Retain' },
            { op: 'add', path: '/metadata/labels/backup', value: 'daily' },
          ],
        },
      ],
    },
  });
}

/** What goes wrong when teams use kubectl and kplane's own operator, in namespaces that nothing else here uses. */
async function seedFaults(seeding: Seeding): Promise<void> {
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
  await add(CONTROL_PLANES, { metadata: { namespace, name, labels: WITHOUT_ADDON }, spec: { classRef } });
  const controlPlane = await client.get(CONTROL_PLANES, { namespace, name });
  const gateway = (await client.get(CLASSES, classRef))?.spec.gateway;
  if (!controlPlane || !gateway) throw new Error(`${namespace}/${name} has no gateway.`);
  await expose(client, controlPlane, gateway);
}
