import { afterAll, beforeAll, expect, test } from 'vitest';
import { buildEndpoint, buildRoute, grantsFor } from '@/lib/endpoints/managed';
import { GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { withTimeouts } from '@/lib/gateway/timeouts';
import { OPERATOR_FINALIZER } from '@/lib/kplane';
import { ownerReferenceTo } from '@/lib/schemas/control-plane';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CLASSES, CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { stepNames } from '@/server/cluster/jobs/job';
import { PROCEDURES } from '@/server/migration/procedures';
import { seedGateway } from '@/server/sandbox/scenarios/gateway';
import { addTenant } from '../support/kube';
import { expectSuccess, startLegacyCluster } from '../support/legacy';
import { killPointsOf, startTripwire } from '../support/tripwire';

let cluster, tripwire, before;

async function fill(admin) {
  await seedGateway({ add: (resource, object) => admin.create(resource, object) });
  for (const namespace of ['source', 'target']) await addTenant(admin, namespace);
  const dev = await admin.create(CONTROL_PLANES, {
    metadata: { namespace: 'source', name: 'dev', finalizers: [OPERATOR_FINALIZER] },
    spec: { deletionPolicy: 'Destroy', endpointRef: { name: 'dev-endpoint' }, virtual: { clusterPath: 'dev-1' } },
  });
  const exposure = {
    gateway: (await admin.get(CLASSES, { name: 'production' })).spec.gateway,
    hostname: 'dev.example.com',
  };
  const route = withTimeouts(buildRoute(dev, exposure), () => ({ request: '5m' }));
  await admin.create(ENDPOINTS, buildEndpoint(dev, exposure));
  await admin.create(HTTP_ROUTES, route);
  await admin.create(GRANTS, grantsFor(route)[0]);
  await admin.create(REGISTRATIONS, {
    metadata: { namespace: 'source', name: 'services', ownerReferences: [ownerReferenceTo(dev)] },
    spec: { controlPlaneRef: { name: 'dev' } },
  });
}

beforeAll(async () => {
  cluster = await startLegacyCluster({ crds: kplaneCrds('Namespaced'), fill });
  tripwire = await startTripwire(cluster);
  before = await cluster.state();
});
afterAll(() => (tripwire?.stop(), cluster?.stop()));

async function killMoveAt(point) {
  const dashboard = await cluster.serve([], { kubeconfig: tripwire.kubeconfigOf('planedeck') });
  tripwire.arm(dashboard.child, point);
  // The kill may come before the reply does.
  await dashboard
    .as('admin')
    .post('/namespaces/source/control-planes/dev/move', { namespace: 'target' })
    .then(
      ({ status, text }) => expect(status, text).toBe(202),
      () => undefined,
    );
  await dashboard.exited;
  await tripwire.expireLock();
}

async function expectRollbackToStart() {
  expectSuccess(await cluster.migrate(['rollback', '--yes', '--id', (await cluster.journal()).id], 'second'));
  expect(await cluster.state()).toEqual(before);
  expect(cluster.watch.finalizing).toEqual([]);
}

const POINTS = killPointsOf(stepNames(PROCEDURES.move));

test.each(POINTS)('a move that is killed %s %s and resumed reaches the same end', async (...point) => {
  await killMoveAt(point);
  expectSuccess(await cluster.migrate(['run', '--yes'], 'second'));
  const moved = JSON.stringify(before).replaceAll(
    /(?<= )source\/|(?<=planedeck\.)source\.|(?<="namespace":")source"/g,
    (found) => found.replace('source', 'target'),
  );
  expect(await cluster.state()).toEqual(JSON.parse(moved));
  await expectRollbackToStart();
});

test.each(POINTS)('a move that is killed %s %s and rolled back reaches the same start', async (...point) => {
  await killMoveAt(point);
  await expectRollbackToStart();
});
