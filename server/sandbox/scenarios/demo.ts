import { draftControlPlane, type DraftInput } from '@/lib/control-planes/draft';
import { WritableFleet } from '@/lib/fleet/fleet';
import { bindRole, type RoleName } from '@/lib/install/roles';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CLASSES, CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import { SANDBOX_GATEWAY_CRDS } from '../gateway-crds';
import { dropImpersonationAtIngress } from '../ingress';
import { seedBlueprints } from './blueprints';
import { seedFaults } from './faults';
import { GATEWAY_CLASS_NAME, seedGateway } from './gateway';
import type { Scenario } from './scenario';
import { seedTenants } from './tenants';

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
  },
};
