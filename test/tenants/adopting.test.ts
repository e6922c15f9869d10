import { text as readText } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from 'vitest';
import { CLUSTER_ROLE_BINDINGS, NAMESPACES, ROLE_BINDINGS, ROLES } from '@/lib/kube/resources';
import { QUOTAS } from '@/lib/kube/quota';
import { bindRole } from '@/lib/install/roles';
import { SOURCE_KEY } from '@/lib/tenants/copies';
import { HIERARCHIES } from '@/lib/tenants/kinds';
import { connect } from '@/server/kube/connection';
import { createWithNamespace } from '@/server/kube/create';
import { exchange } from '@/server/kube/transport';
import { refusal } from '../support/api';
import { SERVICE_ACCOUNT } from '../support/chart';
import { addTenant } from '../support/kube';
import {
  admin,
  adopt,
  binding,
  can,
  cluster,
  effectsOf,
  full,
  kube,
  list,
  listed,
  made,
  plain,
  role,
  useWorld,
  user,
} from './world';

useWorld();
beforeAll(() => made(admin, { name: 'petes', owner: user('pete') }));

test('the plan of a move says who gains and loses a role where, and what another organisation takes over', async () => {
  const effects = async (name, parent) => effectsOf((await adopt(admin, name, { parent, dryRun: true })).body.plan);
  expect(await effects('pay', 'globex')).toEqual([
    'taken-over pay,pay-eu',
    'taken-over pay/dev',
    'access-gained gail the role owner pay,pay-eu',
    'access-lost olga the role owner pay,pay-eu',
  ]);
  expect(await effects('pay-eu', 'search')).toEqual(['access-lost pete the role owner pay-eu']);
});

describe('adopting, with --inherit-rbac', () => {
  const CROSSPLANE = ['crossplane-admin', 'crossplane-edit', 'crossplane-view'];
  const versions = async () =>
    [...(await list(ROLES, 'old')), ...(await list(ROLE_BINDINGS, 'old'))].map(
      ({ metadata }) => `${metadata.name}@${metadata.resourceVersion}`,
    );
  let before;

  test("succeeds beside Crossplane's Roles, changes nothing that is there, and lets the parent's members in", async () => {
    await kube.create(CLUSTER_ROLE_BINDINGS, bindRole('planedeck-inherit-rbac', user(SERVICE_ACCOUNT)));
    await plain.stop();
    await addTenant(kube, 'old', { gail: 'owner' });
    for (const namespace of ['acme', 'old']) {
      const { uid } = (await kube.get(NAMESPACES, { name: namespace })).metadata;
      const ownerReferences = [{ apiVersion: 'v1', kind: 'Namespace', name: namespace, uid, controller: true }];
      const annotations = { 'rbac.crossplane.io/aggregated-by-crossplane': 'true' };
      for (const name of CROSSPLANE) await kube.create(ROLES, role(namespace, name, { annotations, ownerReferences }));
      await kube.create(ROLES, role(namespace, 'clash'));
    }
    await kube.create(ROLES, role('acme', 'shared'));
    await kube.create(ROLES, role('acme', 'generated', { labels: { 'generate.kyverno.io/policy-name': 'x' } }));
    await kube.create(ROLES, role('acme', 'private', { annotations: { 'propagate.hnc.x-k8s.io/treeSelect': 'pay' } }));
    for (const name of ['clash', 'crossplane-admin', 'shared'])
      await kube.create(ROLE_BINDINGS, binding('acme', `to-${name}`, name));
    await expect.poll(() => listed(ROLE_BINDINGS, 'pay-eu')).toContain('to-shared');
    before = await versions();

    for (const name of ['olga', 'gail'])
      expect((await adopt(full.as(name), 'old', { parent: 'acme' })).status).toBe(403);
    const { body: preview } = await adopt(admin, 'old', { parent: 'acme', dryRun: true });
    expect(preview.objects.map(({ name, action, managedBy = '' }) => `${name} ${action} ${managedBy}`.trim())).toEqual([
      'clash conflict',
      ...CROSSPLANE.map((name) => `${name} keep Crossplane`),
      'generated keep Kyverno',
      'private keep',
      'shared inherit',
      'planedeck-owner:gail keep',
      expect.stringMatching(/^planedeck-owner:olga-\w+ inherit$/),
      'to-clash keep',
      'to-crossplane-admin keep',
      'to-shared inherit',
    ]);
    expect(preview.gains.map(({ name, role: as }) => `${name} ${as}`).sort()).toEqual([
      'olga owner',
      'vera Role shared',
    ]);
    expect(effectsOf(preview.plan)).toEqual([
      'taken-over old',
      'access-gained olga the role owner old',
      'access-gained vera the Role shared old',
    ]);
    expect(preview.manifest).toMatch(/kind: ResourceQuota.*kind: Role\n.*kind: RoleBinding/s);
    const alone = (await adopt(admin, 'old', { dryRun: true })).body.plan.confirmation;
    expect(refusal(await admin.post(`/tenants/old/adopt?confirm=${alone}`, { parent: 'acme' }))[1]).toBe('PlanChanged');
    expect(refusal(await adopt(admin, 'old', { parent: 'acme', fingerprint: 'outdated' }))[0]).toBe(409);
    expect([await versions(), await can('olga', 'list', 'old')]).toEqual([before, false]);

    expect((await adopt(admin, 'old', { parent: 'acme', fingerprint: preview.fingerprint })).status).toBe(200);
    await expect.poll(() => can('olga', 'create', 'old')).toBe(true);
    const told = await full.as('gail').get('/activity?namespace=old');
    expect(told.body.items).toMatchObject([{ action: 'adopted old under a tenant' }]);
    expect(told.text).not.toContain('acme');
    const after = await versions();
    expect(after).toEqual(expect.arrayContaining(before));
    expect(after.filter((each) => !before.includes(each)).map((each) => each.split(/[@:]/)[0])).toEqual([
      'shared',
      'planedeck',
      'to-shared',
    ]);
    expect((await admin.get('/tenants/old')).body.objects).toContainEqual(
      expect.objectContaining({ name: 'clash', shadows: 'acme' }),
    );
  });

  test('copies are repaired, follow their source, and go with it', async () => {
    const copy = { namespace: 'old', name: 'shared' };
    const rules = async () => (await kube.get(ROLES, copy))?.rules;
    expect((await kube.get(ROLES, copy)).metadata.labels[SOURCE_KEY]).toBe('acme');
    await kube.patch(ROLES, copy, { rules: role('edited', '').rules });
    await expect.poll(rules).toEqual(role('acme', '').rules);
    await kube.patch(ROLES, { ...copy, namespace: 'acme' }, { rules: role('changed', '').rules });
    await expect.poll(rules).toEqual(role('changed', '').rules);
    expect(await listed(ROLES, 'pay-eu')).toEqual(['clash', 'private', 'shared']);
    await kube.delete(ROLES, { namespace: 'acme', name: 'clash' });
    await expect.poll(() => listed(ROLES, 'pay-eu')).toEqual(['private', 'shared']);
    expect(await listed(ROLE_BINDINGS, 'pay-eu')).not.toContain('to-clash');
  });

  test('a reconcile with nothing to do writes nothing', async () => {
    const { apiServer, pki } = cluster.kubernetes;
    const connection = connect({ server: apiServer.url, caFile: pki.caFile }, pki.admin);
    const metrics = async () =>
      (await exchange(connection, 'user', { method: 'GET', path: '/metrics', accept: 'text/plain' }, readText)).split(
        '\n',
      );
    const writes = async () =>
      (await metrics())
        .filter((line) =>
          /^apiserver_request_total\{.*resource="(roles|rolebindings|resourcequotas)".*subresource="".*verb="(POST|PUT|PATCH|DELETE)"/.test(
            line,
          ),
        )
        .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
    const start = await writes();
    expect(start).toBeGreaterThan(0);
    // A change to acme's Namespace has its whole tree reconciled, and the marker's copy shows when that is over.
    await kube.patch(NAMESPACES, { name: 'acme' }, { metadata: { labels: { touched: 'yes' } } });
    await kube.create(
      ROLES,
      role('acme', 'marker', { annotations: { 'propagate.hnc.x-k8s.io/treeSelect': 'pay-eu' } }),
    );
    await expect.poll(() => listed(ROLES, 'pay-eu')).toContain('marker');
    expect(await writes()).toBe(start + 2);
  });

  test('detaching removes only what Planedeck added', async () => {
    const { body } = await adopt(admin, 'old', {});
    expect(body.losses.map(({ name }) => name).sort()).toEqual(['olga', 'vera']);
    expect(await versions()).toEqual(before);
    expect((await full.as('gail').delete('/tenants/old')).body.error.message).toContain('"delete" on namespaces');
    expect((await admin.delete('/tenants/old?keepNamespace=true')).status).toBe(200);
    await expect.poll(() => list(QUOTAS, 'old')).toEqual([]);
    expect(await versions()).toEqual(before);
  });

  test('gives its caller no right that they could not grant', async () => {
    const gail = full.as('gail');
    const powerful = await kube.create(
      ROLE_BINDINGS,
      binding('globex', 'power', 'cluster-admin', 'ClusterRole', 'gail'),
    );
    const attempt = async () => (await adopt(gail, 'old', { parent: 'globex', dryRun: true })).body.error?.message;
    await expect.poll(attempt).toContain('could give you the ClusterRole cluster-admin');
    const annotations = { 'propagate.hnc.x-k8s.io/none': 'true' };
    await kube.patch(ROLE_BINDINGS, powerful.metadata, { metadata: { annotations } });
    await expect
      .poll(async () => (await adopt(admin, 'old', { parent: 'globex', dryRun: true })).body.gains)
      .toEqual([]);
    expect(await attempt()).toContain('could give you');
    await kube.delete(ROLE_BINDINGS, { namespace: 'globex', name: 'power' });
    await expect.poll(attempt).toBeUndefined();
    expect((await adopt(gail, 'old', { parent: 'globex' })).status).toBe(200);
  });

  test('cycles are refused, also when both halves are asked for at once', async () => {
    expect((await adopt(admin, 'acme', { parent: 'pay-eu' })).body.error.message).toContain('cycle');
    const replies = await Promise.all([
      adopt(admin, 'petes', { parent: 'globex' }),
      adopt(admin, 'globex', { parent: 'petes' }),
    ]);
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
  });

  test("HNC's tree is shown, and left to it", async () => {
    await addTenant(kube, 'hnc-top', { vera: 'owner' });
    const link = { metadata: { namespace: 'hnc-leaf', name: 'hierarchy' }, spec: { parent: 'hnc-top' } };
    await createWithNamespace(kube, HIERARCHIES, link);
    await expect
      .poll(async () => (await admin.get('/tenants?q=hnc')).body.items)
      .toMatchObject([
        { name: 'hnc-top', hnc: true },
        { name: 'hnc-leaf', parent: 'hnc-top', hnc: true },
      ]);
    for (const reply of [
      await adopt(admin, 'hnc-leaf', { parent: 'acme' }),
      await admin.post('/tenants', { name: 'x', parent: 'hnc-top' }),
    ])
      expect(reply.body.error.message).toContain('kubectl hns');
    expect(await list(ROLE_BINDINGS, 'hnc-leaf')).toEqual([]);
  });
});

test("the controllers' namespace cannot be adopted, even by a platform admin", async () => {
  await addTenant(kube, 'planedeck-controllers');
  const refused = await admin.post('/tenants/planedeck-controllers/adopt', { parent: 'acme' });
  expect(refusal(refused)).toEqual([422, 'InvalidName', 'name']);
});
