import { expect, onTestFinished, test } from 'vitest';
import { QUOTAS } from '@/lib/kube/quota';
import * as kinds from '@/lib/kube/resources';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { expectSuccess, startLegacyCluster } from '../support/legacy';
import { addLegacyControlPlane } from '../support/legacy-fleet';

test('with only the Endpoint CRD swapped by hand, and no operator, it migrates the rest and rolls back', async () => {
  const namespaced = kplaneCrds('Namespaced').filter(({ spec }) => spec.names.kind === ENDPOINTS.kind);
  const cluster = await startLegacyCluster({
    crds: [...namespaced, ...kplaneCrds('Cluster').filter(({ spec }) => spec.names.kind !== ENDPOINTS.kind)],
    gatewayCrds: [],
    async fill(admin) {
      const endpoint = {
        metadata: { namespace: 'default', name: 'shared' },
        spec: { endpoint: 'https://a.example.com' },
      };
      await admin.create(ENDPOINTS, endpoint);
      await admin.create(kinds.NAMESPACES, { metadata: { name: 'team-a' } });
      // It has room, but refuses a kind whose usage nobody has counted.
      await admin.create(QUOTAS, {
        metadata: { namespace: 'team-a', name: 'roomy' },
        spec: { hard: { [`count/${kinds.qualifiedName(CONTROL_PLANES)}`]: '5' } },
      });
      await addLegacyControlPlane(admin, { name: 'dev' }, { endpointRef: { name: 'shared' } });
    },
  });
  onTestFinished(() => cluster.stop());
  const before = await cluster.state();
  const endpointCrd = () => cluster.admin.get(kinds.CRDS, namespaced[0].metadata);
  const { uid } = (await endpointCrd()).metadata;

  const result = await cluster.migrate(['run', '--yes', '--default-namespace', 'team-a']);
  expectSuccess(result);
  expect(result.stdout).toMatch(/NoOperator[^]*AwaitingOperator/);
  const after = await cluster.state();
  expect(after['ControlPlane team-a/dev'].spec.virtual).toEqual({ clusterPath: 'dev' });
  expect(after['ControlPlaneEndpoint team-a/shared']).toEqual(before['ControlPlaneEndpoint default/shared']);
  expect(after['ControlPlaneEndpoint default/shared']).toEqual(before['ControlPlaneEndpoint default/shared']);

  expectSuccess(await cluster.migrate(['rollback', '--yes']));
  expect(await cluster.state()).toEqual(before);
  expect((await endpointCrd()).metadata.uid).toBe(uid);
});
