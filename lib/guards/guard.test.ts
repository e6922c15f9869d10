import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fleetOf, plane, SEEDED } from '@/test/support/fleet';
import { claimRecord, claimRef } from '../claims/claim';
import { pathOf } from '../schemas/control-plane';
import { draftControlPlane, suggestName } from '../control-planes/draft';
import { clusterPath } from '../names/cluster-path';
import { guard } from './guard';

const PATH = 'team-a-dev-c553f163';
const SECOND_PATH = clusterPath({ namespace: 'team-a', name: 'dev' }, 2).value;
const FINALIZED = { finalizers: ['controlplane.kplane.dev/finalizer'] };
const routed = (hostnameTemplate) => ({ routed: { gateway: { hostnameTemplate } } });
const endpoint = (url, name = 'e') => ({ metadata: { namespace: 'team-a', name }, spec: { endpoint: url } });
const secretIn = (namespace) => ({ kubeconfigSecretRef: { namespace, name: 's' } });

function codes(change, world) {
  const fleet = fleetOf(world);
  const problems = guard(change, fleet);
  for (const { message } of problems) expect(message).not.toContain('rival');
  return problems.map(({ code }) => code);
}

describe('a create of team-a/dev', () => {
  const admin = { platformAdmin: true };
  it.each([
    ['in an empty fleet', {}, {}, PATH, []],
    ['twice', {}, { planes: [plane('team-a/dev', { path: PATH })] }, PATH, ['AlreadyExists']],
    ['when its path is claimed', {}, { claims: { [PATH]: 'rival/x' } }, SECOND_PATH, []],
    ['when its path is used, unclaimed', {}, { planes: [plane('rival/x', { path: PATH })] }, SECOND_PATH, []],
    ['over its own retained data', {}, { claims: { [PATH]: 'team-a/dev' } }, PATH, ['RetainedData']],
    [
      'over its own data, with another object there',
      {},
      { claims: { [PATH]: 'team-a/dev' }, planes: [plane('rival/x', { path: PATH })] },
      PATH,
      ['RetainedData'],
    ],
    [
      "with a tenant's path behind another's hostname",
      { clusterPath: 'x', className: 'routed' },
      { classes: routed('{{.Name}}.x'), planes: [plane('rival/x', { classRef: { name: 'routed' } })] },
      'x',
      ['CustomClusterPath'],
    ],
    ['over its own data at another path', {}, { claims: { dev: 'team-a/dev' } }, 'dev', ['RetainedData']],
    [
      'in a namespace made anew',
      {},
      { claims: { [PATH]: 'team-a/dev' }, namespaces: [{ name: 'team-a', uid: 'new' }] },
      SECOND_PATH,
      [],
    ],
    ["with a tenant's free path", { clusterPath: 'x' }, {}, 'x', ['CustomClusterPath']],
    [
      "with a tenant's taken path",
      { clusterPath: 'x', reattach: true },
      { claims: { x: 'rival/x' } },
      'x',
      ['CustomClusterPath'],
    ],
    ["with an admin's path", { ...admin, clusterPath: 'x' }, {}, 'x', []],
    ['on root', { ...admin, clusterPath: 'root' }, {}, 'root', ['ReservedClusterPath']],
    ['on retained data', { ...admin, clusterPath: 'x' }, { claims: { x: 'rival/x' } }, 'x', ['ClusterPathClaimed']],
    [
      'reattaching it',
      { ...admin, clusterPath: 'x', reattach: true },
      { claims: { x: 'rival/x' } },
      'x',
      ['RetainedData'],
    ],
    [
      'reattaching live data',
      { ...admin, clusterPath: 'x', reattach: true },
      { claims: { x: 'rival/x' }, planes: [plane('rival/x')] },
      'x',
      ['ClusterPathShared'],
    ],
    ['beside team/a-dev', {}, { planes: [plane('team/a-dev')] }, PATH, ['ManagementNamespaceShared']],
    [
      'where the operator put another',
      {},
      { planes: [plane('rival/x', { status: secretIn('kplane-cp-team-a-dev') })] },
      PATH,
      ['ManagementNamespaceShared'],
    ],
    [
      'beside an unrelated namespace',
      {},
      { namespaces: [{ name: 'kplane-cp-team-a-dev' }] },
      PATH,
      ['ManagementNamespaceShared'],
    ],
    [
      'while its old namespace ends',
      {},
      { namespaces: [{ name: 'kplane-cp-team-a-dev', deletionTimestamp: 'now' }] },
      PATH,
      [],
    ],
    [
      'beside rival/dev under the cluster profile',
      {},
      { profile: 'cluster', planes: [plane('rival/dev')] },
      PATH,
      ['ManagementNamespaceShared'],
    ],
    ['with a class that is absent', { className: 'x' }, {}, PATH, ['ClassNotFound']],
    [
      'with a class for Dedicated',
      { className: 'x' },
      { classes: { x: { modesAllowed: ['Dedicated'] } } },
      PATH,
      ['ModeNotAllowed'],
    ],
    ['with a class for any mode', { className: 'x' }, { classes: { x: { modesAllowed: [] } } }, PATH, []],
    [
      'beside rival/dev on one gateway',
      { className: 'routed' },
      { classes: routed('{{.Name}}.x'), planes: [plane('rival/dev', { classRef: { name: 'routed' } })] },
      PATH,
      [],
    ],
    [
      'on a fixed hostname',
      { className: 'routed' },
      { classes: routed('one.x'), planes: [plane('rival/x', { classRef: { name: 'routed' } })] },
      PATH,
      ['HostnameShared'],
    ],
    [
      "on another route's hostname",
      { className: 'routed' },
      {
        classes: routed('{{.Name}}.x'),
        routes: [{ metadata: { namespace: 'rival', name: 'r' }, spec: { hostnames: [`${PATH}.x`] } }],
      },
      PATH,
      ['HostnameShared'],
    ],
    [
      "beside the kplane CLI's old Endpoint",
      {},
      { endpoints: [endpoint('https://h/clusters/dev/control-plane', 'dev-endpoint')] },
      PATH,
      [],
    ],
  ])('%s', (_, input, world, path, expected) => {
    const fleet = fleetOf(world);
    const { object, problems } = draftControlPlane({ namespace: 'team-a', name: 'dev', ...input }, fleet);
    expect([pathOf(object), problems.map(({ code }) => code)]).toEqual([path, expected]);
    expect(JSON.stringify(problems)).not.toContain('rival');
  });

  it('keeps a path closed when its claim is in a format from the future', () => {
    const fleet = fleetOf({ claims: { x: 'team-a/dev' } });
    const record = fleet.claimRecords.get(claimRef('x'));
    fleet.claimRecords.set({
      ...record,
      metadata: { ...record.metadata, annotations: { 'planedeck.dev/format-version': '2' } },
    });
    const input = { namespace: 'team-a', name: 'dev', clusterPath: 'x', platformAdmin: true, reattach: true };
    expect(draftControlPlane(input, fleet).problems).toMatchObject([{ code: 'ClusterPathClaimed' }]);
  });

  it('reads a claim as version 1 stores it', () => {
    const fleet = fleetOf();
    fleet.claimRecords.set({
      metadata: {
        namespace: 'planedeck-system',
        name: 'claim-dev',
        annotations: { 'planedeck.dev/format-version': '1' },
      },
      data: {
        namespace: 'team-a',
        namespaceUid: 'u',
        name: 'dev',
        seen: 'true',
        claimedAt: '2026-01-01T00:00:00.000Z',
      },
    });
    expect(fleet.claims.of('dev')).toEqual({
      path: 'dev',
      holder: { namespace: 'team-a', namespaceUid: 'u', name: 'dev' },
      seen: true,
      claimedAt: '2026-01-01T00:00:00.000Z',
    });
  });
});

describe('a delete', () => {
  const destroy = { deletionPolicy: 'Destroy', path: 'p' };
  const labelled = { name: 'kplane-cp-team-a-dev', labels: { 'controlplane.kplane.dev/name': 'dev' } };
  it.each([
    ['of its own data', destroy, { claims: { p: 'team-a/dev' } }, []],
    [
      'on a path that another uses',
      destroy,
      { claims: { p: 'team-a/dev' }, planes: [plane('rival/x', { path: 'p' })] },
      ['DestroyOnSharedPath'],
    ],
    ["on another's retained data", destroy, { claims: { p: 'rival/x' } }, ['DestroyOnSharedPath']],
    [
      'by the class',
      { path: 'p', classRef: { name: 'c' } },
      { claims: { p: 'rival/x' }, classes: { c: { deletionPolicy: 'Destroy' } } },
      ['DestroyOnSharedPath'],
    ],
    ['on "clusters"', { ...destroy, path: 'clusters' }, {}, ['DestroyOnSharedPath']],
    ['under Retain', { path: 'p' }, { claims: { p: 'rival/x' } }, []],
    ['with its own namespace', { metadata: FINALIZED }, { namespaces: [labelled], planes: [plane('team/a-dev')] }, []],
    [
      'with an adopted namespace',
      { metadata: FINALIZED },
      { namespaces: [{ name: labelled.name }] },
      ['ManagementNamespaceShared'],
    ],
    [
      "with another's Secret there",
      { metadata: FINALIZED },
      { namespaces: [labelled], planes: [plane('team/a-dev', { status: secretIn(labelled.name) })] },
      ['ManagementNamespaceShared'],
    ],
  ])('%s', (_, fields, world, expected) => {
    expect(codes({ action: 'delete', object: plane('team-a/dev', fields) }, world)).toEqual(expected);
  });
});

describe('an update', () => {
  const shared = { planes: [plane('rival/x', { path: 'p' })] };
  it.each([
    ['of the path', { path: 'p' }, { path: 'q' }, {}, ['ClusterPathImmutable']],
    ['that pins the implicit path', {}, { path: 'dev' }, {}, []],
    [
      'to Destroy on a shared path',
      { path: 'p' },
      { path: 'p', deletionPolicy: 'Destroy' },
      shared,
      ['DestroyOnSharedPath'],
    ],
    ['back to Retain', { path: 'p', deletionPolicy: 'Destroy' }, { path: 'p' }, shared, []],
    [
      'from one absent class to another',
      { classRef: { name: 'a' } },
      { classRef: { name: 'b' } },
      {},
      ['ClassNotFound'],
    ],
    [
      "to an Endpoint on another's path",
      {},
      { endpointRef: { name: 'e' } },
      { endpoints: [endpoint('https://h/clusters/rival/control-plane')] },
      ['EndpointPathMismatch'],
    ],
  ])('%s', (_, before, after, world, expected) => {
    expect(
      codes({ action: 'update', previous: plane('team-a/dev', before), object: plane('team-a/dev', after) }, world),
    ).toEqual(expected);
  });
});

it.each([
  ['its own namespace', 'team-a', [], []],
  ['its management namespace', 'kplane-cp-team-a-dev', [], []],
  ['a management namespace that it shares', 'kplane-cp-team-a-dev', [plane('team/a-dev')], ['CrossNamespaceSecretRef']],
  ['any other', 'kube-system', [], ['CrossNamespaceSecretRef']],
])('a Registration naming a Secret in %s', (_, namespace, planes, expected) => {
  const object = {
    metadata: { namespace: 'team-a', name: 'r' },
    spec: { controlPlaneRef: { name: 'dev' }, ...secretIn(namespace) },
  };
  expect(codes({ action: 'create', object }, { planes: [plane('team-a/dev'), ...planes] })).toEqual(expected);
});

it('lets no sequence of creates and deletes share a path, a namespace or a hostname, or hand on data', () => {
  const word = fc.constantFrom('a', 'b', 'a-b', 'b-a', 'default', 'a-b-a', 'x'.repeat(63), `${'x'.repeat(62)}y`);
  const step = fc.record({
    namespace: word,
    name: word,
    remove: fc.boolean(),
    clusterPath: fc.option(word, { nil: undefined, freq: 2 }),
  });
  fc.assert(
    fc.property(
      fc.constantFrom('cluster', 'namespaced', 'qualified'),
      fc.array(step, { minLength: 10, maxLength: 30 }),
      (profile, steps) => {
        const fleet = fleetOf({ profile, classes: routed('api-{{.Name}}.x') });
        const writers = new Map();
        for (const { remove, ...asked } of steps) {
          if (remove) fleet.controlPlanes.delete(asked);
          const input = { ...asked, className: 'routed', platformAdmin: true };
          const name = draftControlPlane(input, fleet).problems.some(({ blocking }) => blocking)
            ? suggestName(input, fleet)
            : input.name;
          if (remove || !name) continue;
          const { object } = draftControlPlane({ ...input, name }, fleet);
          const [path, holder] = [pathOf(object), fleet.claims.holderFor(object.metadata)];
          expect(writers.get(path) ?? holder).toEqual(holder);
          writers.set(path, holder);
          fleet.claimRecords.set(claimRecord({ path, holder, seen: true, claimedAt: '' }));
          fleet.controlPlanes.set(object);
        }
        const all = [...fleet.controlPlanes.values()];
        for (const nameOf of [
          pathOf,
          (each) => fleet.managementNamespaceOf(each),
          (each) => fleet.hostnameOf(each).value,
        ]) {
          expect(new Set(all.map(nameOf)).size).toBe(all.length);
        }
      },
    ),
    { ...SEEDED, numRuns: 50 },
  );
});
