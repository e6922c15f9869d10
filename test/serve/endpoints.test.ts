import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { GATEWAY_CLASSES, GATEWAYS, GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { ROUTE_CRD, TIMEOUTS_ANNOTATION } from '@/lib/gateway/timeouts';
import { CRDS } from '@/lib/kube/resources';
import { MANAGED_BY } from '@/lib/kube/object';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { createWithNamespace } from '@/server/kube/create';
import { cp } from '../support/api';
import { kubectl, REFERENCE } from '../support/kube';
import { addSecrets, alice, ask, claim, cluster, names, one, two, useWorld } from './world';

useWorld();
beforeAll(addSecrets);

describe('the endpoint reconciler', () => {
  const ref = (name) => ({ namespace: 'team-a', name });
  const grant = { namespace: 'kplane-apiserver', name: 'planedeck.team-a.kplane-apiserver' };

  it("serves the preview's YAML, applied as GitOps would, with an Endpoint, a route and a grant", async () => {
    const { body: preview } = await alice.post('/name-previews', {
      namespace: 'team-a',
      name: 'web',
      className: 'routed',
    });
    const path = `/clusters/${preview.clusterPath.value}/control-plane`;
    await cluster.clientOf('alice').create(CONTROL_PLANES, parse(preview.yaml));

    await expect
      .poll(() => cluster.admin.get(GRANTS, grant))
      .toMatchObject({ spec: { from: [{ namespace: 'team-a' }], to: [{ name: 'kplane-apiserver' }] } });
    expect((await cluster.admin.get(ENDPOINTS, ref('web-endpoint'))).spec).toEqual({
      endpoint: `https://kplane-apiserver.kplane-apiserver.svc.cluster.local:443${path}`,
      externalEndpoint: `https://${preview.hostname.value}`,
    });
    const { spec } = await cluster.admin.get(HTTP_ROUTES, ref('web-route'));
    expect(spec.hostnames).toEqual([`${preview.clusterPath.value}.example.com`]);
    expect(
      spec.rules.map((rule) => [rule.matches[0].path.value, rule.filters[0].urlRewrite?.path.replacePrefixMatch]),
    ).toEqual([
      ['/', path],
      [path, undefined],
    ]);
  });

  it('turns timeouts off once the gateway and the CRD support it, and writes nothing until then', async () => {
    const { admin } = cluster;
    const timeouts = async () =>
      (await admin.get(HTTP_ROUTES, ref('web-route'))).spec.rules.map((rule) => rule.timeouts);
    const patches = async () => {
      const { output } = await kubectl(readFileSync(cluster.kubeconfigs.admin, 'utf8'), ['get', '--raw', '/metrics']);
      return output.match(/^apiserver_request_total.*resource="httproutes".*verb="PATCH".*$/gm);
    };
    const { versions } = (await admin.get(CRDS, ROUTE_CRD)).spec;
    const older = structuredClone(versions);
    for (const { schema } of older)
      delete schema.openAPIV3Schema.properties?.spec.properties.rules.items.properties.timeouts;
    // Without Gateway API's own CRDs there is no schema to take the field from.
    if (REFERENCE) await admin.patch(CRDS, ROUTE_CRD, { spec: { versions: older } });

    const before = await patches();
    const listeners = [{ name: 'http', protocol: 'HTTP', port: 80 }];
    const gateway = { metadata: { namespace: 'edge', name: 'gw' }, spec: { gatewayClassName: 'eg', listeners } };
    const controllerName = 'gateway.envoyproxy.io/gatewayclass-controller';
    await admin.create(GATEWAY_CLASSES, { metadata: { name: 'eg' }, spec: { controllerName } });
    await createWithNamespace(admin, GATEWAYS, gateway);
    if (REFERENCE) {
      await admin.delete(GRANTS, grant);
      await expect.poll(() => admin.get(GRANTS, grant)).toBeDefined();
      expect(await patches()).toEqual(before);
      await admin.patch(CRDS, ROUTE_CRD, { spec: { versions } });
    }
    await expect.poll(timeouts).toEqual([{ request: '0s' }, { request: '0s' }]);

    // A watch from before the CRD's upgrade goes on for some seconds, and drops the field as the old schema did.
    const isSeen = async () => {
      await admin.patch(HTTP_ROUTES, ref('web-route'), { metadata: { annotations: { touched: String(Date.now()) } } });
      return [one, two].every(({ manager }) => manager.fleet.routes.get(ref('web-route')).spec.rules[0].timeouts);
    };
    await expect.poll(isSeen).toBe(true);
    const { rules } = (await admin.get(HTTP_ROUTES, ref('web-route'))).spec;
    rules[0].timeouts.request = '30m';
    await admin.patch(HTTP_ROUTES, ref('web-route'), { spec: { rules } });
    await admin.patch(
      GATEWAY_CLASSES,
      { name: 'eg' },
      { metadata: { annotations: { [TIMEOUTS_ANNOTATION]: 'false' } } },
    );
    await expect.poll(timeouts).toEqual([{ request: '30m' }, undefined]);
    await admin.delete(GATEWAYS, gateway.metadata);
  });

  it("has every route of its own drop impersonation, and leaves other people's alone", async () => {
    const { admin } = cluster;
    const removed = async (name) =>
      (await admin.get(HTTP_ROUTES, ref(name))).spec.rules.map(
        ({ filters }) => filters?.at(-1).requestHeaderModifier?.remove[0],
      );
    // As an earlier release left them. The second is no control plane's managed route, as after a finding's fix.
    const { spec } = await admin.get(HTTP_ROUTES, ref('web-route'));
    const rules = spec.rules.map((rule, index) => ({
      ...rule,
      filters: index === 0 ? rule.filters.slice(0, 1) : undefined,
    }));
    await admin.patch(HTTP_ROUTES, ref('web-route'), { spec: { rules } });
    for (const [name, labels] of [['foreign'], ['repaired', MANAGED_BY]])
      await admin.create(HTTP_ROUTES, {
        metadata: { ...ref(name), labels },
        spec: { hostnames: [`${name}.test`], rules },
      });

    for (const name of ['web-route', 'repaired'])
      await expect.poll(() => removed(name)).toEqual(['Impersonate-User', 'Impersonate-User']);
    expect(await removed('foreign')).toEqual([undefined, undefined]);
    for (const name of ['foreign', 'repaired']) await admin.delete(HTTP_ROUTES, ref(name));
  });

  it('repairs what is deleted or edited, and follows a change of class', async () => {
    await cluster.admin.delete(GRANTS, grant);
    await cluster.admin.patch(HTTP_ROUTES, ref('web-route'), { spec: { hostnames: ['wrong.example.com'] } });
    await expect.poll(() => cluster.admin.get(GRANTS, grant)).toBeDefined();
    await expect
      .poll(async () => (await cluster.admin.get(HTTP_ROUTES, ref('web-route'))).spec.hostnames[0])
      .toMatch(/^team-a-web-/);

    expect((await alice.patch(cp('team-a', 'web'), { className: 'starter' })).status).toBe(200);
    await expect.poll(() => cluster.admin.get(HTTP_ROUTES, ref('web-route'))).toBeUndefined();
    expect((await cluster.admin.get(ENDPOINTS, ref('web-endpoint'))).spec.externalEndpoint).toMatch(
      /^https:\/\/127\.0\.0\.1:8443\/clusters\/team-a-web-/,
    );
  });

  it("gives nothing to an object on another's path, and never overwrites an Endpoint that it did not make", async () => {
    const theirs = await cluster.admin.create(ENDPOINTS, {
      metadata: ref('theirs'),
      spec: { endpoint: 'https://api.example.com' },
    });
    await ask('squatter', 'squatter-endpoint', 'contested');
    await ask('borrower', 'theirs', 'borrower');
    await expect.poll(() => claim('borrower')).toBeDefined();
    await ask('marker', 'marker-endpoint', 'marker');
    await expect.poll(() => names(ENDPOINTS, 'team-a')).toEqual(['marker-endpoint', 'theirs', 'web-endpoint']);
    expect(await cluster.admin.get(ENDPOINTS, theirs.metadata)).toEqual(theirs);
  });

  it('takes back an Endpoint and a route that a restore has left without their owner', async () => {
    await alice.post(cp('team-a'), { name: 'restored', className: 'routed' });
    const made = [
      [ENDPOINTS, ref('restored-endpoint')],
      [HTTP_ROUTES, ref('restored-route')],
    ];
    const owners = () =>
      Promise.all(
        made.map(async ([kind, at]) => (await cluster.admin.get(kind, at))?.metadata.ownerReferences?.[0].uid),
      );
    const ownedByIt = async () => {
      const { uid } = (await alice.get(cp('team-a', 'restored'))).body;
      await expect.poll(owners).toEqual([uid, uid]);
    };
    await ownedByIt();
    await alice.delete(cp('team-a', 'restored'));
    await expect.poll(async () => (await alice.get(cp('team-a', 'restored'))).status).toBe(404);
    for (const [kind, at] of made) await cluster.admin.patch(kind, at, { metadata: { ownerReferences: null } });

    await expect
      .poll(async () => (await alice.post(cp('team-a'), { name: 'restored', className: 'routed' })).status)
      .toBe(201);
    await ownedByIt();
  });
});
