import { describe, expect, test } from 'vitest';
import { fleetOf, plane } from '@/test/support/fleet';
import { claimRecord } from '../claims/claim';
import { clusterPath } from '../names/cluster-path';
import { guard } from './guard';

const PATH = 'team-a-dev-c553f163';
const LIMITS = { shared: ['https://shared.test:6443', 'https://edge.test/k8s'], origins: ['https://*.cp.test'] };
const routed = { classRef: { name: 'routed' } };
const world = {
  claims: { mine: 'team-a/old', theirs: 'rival/x' },
  classes: { routed: { gateway: { hostnameTemplate: '{{.Name}}.cp.test' } } },
  planes: [plane('rival/x', { ...routed, path: 'theirs' }), plane('team-a/old', { ...routed, path: 'mine' })],
};
const endpoint = (spec) => ({ metadata: { namespace: 'team-a', name: 'dev-endpoint' }, spec });
const served = (path) => `https://shared.test:6443/clusters/${path}/control-plane`;

function codes(change, more = {}) {
  const fleet = fleetOf({ ...world, ...more });
  const problems = guard(change, fleet);
  for (const { message } of problems) expect(message).not.toContain('rival');
  return problems.map(({ code }) => code);
}

describe("a tenant's Endpoint", () => {
  test.each([
    [{ endpoint: 'https://shared.test:6443' }, []],
    [{ endpoint: 'https://edge.test/k8s/clusters/mine/control-plane/' }, []],
    [{ endpoint: served('mine') }, []],
    [{ endpoint: served(PATH) }, []],
    [{ endpoint: 'https://kplane-apiserver.kplane-apiserver.svc.cluster.local:443' }, []],
    [{ externalEndpoint: 'https://old.cp.test' }, []],
    [{ externalEndpoint: 'https://unused.cp.test' }, []],
    [{ endpoint: served('theirs') }, ['EndpointPathMismatch']],
    [{ joinEndpoint: served('nobodys') }, ['EndpointPathMismatch']],
    [{ endpoint: `${served('mine')}/../../theirs/control-plane` }, ['InvalidEndpointUrl']],
    [{ endpoint: `${served('mine')}/clusters/theirs/control-plane` }, ['InvalidEndpointUrl']],
    [{ endpoint: 'https://shared.test:6443@evil.test' }, ['InvalidEndpointUrl']],
    [{ endpoint: 'https://shared.test:6443\\@evil.test' }, ['InvalidEndpointUrl']],
    [{ endpoint: 'javascript:alert(1)' }, ['InvalidEndpointUrl']],
    [{ endpoint: 'https://evil.test' }, ['EndpointHostUnknown']],
    [{ endpoint: 'http://shared.test:6443' }, ['EndpointHostUnknown']],
    [{ endpoint: 'https://catcher.team-a.svc' }, ['EndpointHostUnknown']],
    [{ endpoint: 'https://unused.cp.test' }, ['EndpointHostUnknown']],
    [{ externalEndpoint: 'https://x.cp.test' }, ['EndpointHostUnknown']],
  ])('%j raises %j', (spec, expected) => {
    expect(codes({ action: 'expose', object: endpoint(spec), limits: LIMITS })).toEqual(expected);
  });

  test('may be mended one field at a time', () => {
    const previous = endpoint({ endpoint: 'https://evil.test', joinEndpoint: served('theirs') });
    const change = (spec) => ({
      action: 'expose',
      previous,
      object: endpoint({ ...previous.spec, ...spec }),
      limits: LIMITS,
    });
    expect(codes(change({ endpoint: served('mine') }))).toEqual([]);
    expect(codes(change({ endpoint: 'https://worse.test' }))).toEqual(['EndpointHostUnknown']);
  });
});

test.each([
  ['https://anywhere.test', []],
  [served('theirs'), ['EndpointPathMismatch']],
  [`${served(PATH)}/../../theirs/control-plane`, ['EndpointPathMismatch']],
])("an admin's Endpoint at %s, which a control plane uses, raises %j", (url, expected) => {
  const planes = [plane('team-a/dev', { path: PATH, endpointRef: { name: 'dev-endpoint' } })];
  expect(codes({ action: 'expose', object: endpoint({ endpoint: url }) }, { planes })).toEqual(expected);
});

test.each([
  ["from another's to its own", 'theirs', PATH, []],
  ['from a reserved one to its own', 'root', PATH, []],
  ["from another's to one that it picks", 'theirs', 'picked', ['CustomClusterPath']],
  ['from one that it holds', 'held', PATH, ['ClusterPathImmutable']],
])('a repair of the path %s', (_, from, to, expected) => {
  const [previous, object] = [from, to].map((path) => plane('team-a/dev', { path }));
  const claims = { ...world.claims, ...(from === 'held' && { held: 'team-a/dev' }) };
  expect(codes({ action: 'update', previous, object, repair: {} }, { claims })).toEqual(expected);
  expect(codes({ action: 'update', previous, object }, { claims })).toEqual(['ClusterPathImmutable']);
});

test('a claim whose create never happened does not entitle a tenant to a path of their choosing', () => {
  const fleet = fleetOf(world);
  const holder = fleet.claims.holderFor({ namespace: 'team-a', name: 'dev' });
  fleet.claimRecords.set(claimRecord({ path: 'picked', holder, seen: false, claimedAt: '' }));
  const problems = guard({ action: 'create', object: plane('team-a/dev', { path: 'picked' }) }, fleet);
  expect(problems.map(({ code }) => code)).toEqual(['CustomClusterPath']);
});

test('a repair of the path is no way around the other guards', () => {
  const previous = plane('team-a/x', { path: 'theirs' });
  const path = clusterPath(previous.metadata).value;
  const repaired = (spec) => ({ action: 'update', previous, object: plane('team-a/x', { path, ...spec }), repair: {} });
  expect(codes(repaired({}))).toEqual([]);
  expect(codes(repaired(routed))).toEqual(['HostnameShared']);
  const endpoints = [endpoint({ endpoint: served('theirs') })];
  expect(codes(repaired({ endpointRef: { name: 'dev-endpoint' } }), { endpoints })).toEqual(['EndpointPathMismatch']);
});

test("a name that copies another's path gets one answer, whether or not they exist", () => {
  const victim = clusterPath({ namespace: 'rival', name: 'prod' }).value;
  const metadata = { annotations: { 'planedeck.dev/endpoint': 'managed' } };
  const path = clusterPath({ namespace: 'team-a', name: victim }).value;
  const [previous, object] = [{}, routed].map((spec) => plane(`team-a/${victim}`, { path, ...spec }));
  for (const planes of [[], [plane('rival/prod', { ...routed, path: victim, metadata })]]) {
    expect(codes({ action: 'create', object }, { planes })).toEqual(['InvalidName']);
    expect(codes({ action: 'update', object, previous }, { planes })).toEqual(['InvalidName']);
  }
});

test.each([
  ['controlplane-a-dev-kubeconfig', []],
  ['some-other-secret', []],
  ['controlplane-dev-kubeconfig', ['CrossNamespaceSecretRef']],
])("team/a-dev's Registration, naming %s in its management namespace, raises %j", (name, expected) => {
  const spec = { controlPlaneRef: { name: 'a-dev' }, kubeconfigSecretRef: { namespace: 'kplane-cp-team-a-dev', name } };
  const object = { metadata: { namespace: 'team', name: 'r' }, spec };
  expect(codes({ action: 'create', object }, { planes: [plane('team/a-dev')] })).toEqual(expected);
});

test("a control plane that has a Registration's field is still judged as a control plane", () => {
  const object = { kind: 'ControlPlane', ...plane('team-a/dev', { path: 'root', controlPlaneRef: { name: 'x' } }) };
  expect(codes({ action: 'create', object, platformAdmin: true })).toEqual(['ReservedClusterPath']);
});
