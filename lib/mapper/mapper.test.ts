import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { qualifiedName, resourcePath } from '@/lib/kube/resources';
import { SEEDED } from '@/test/support/fleet';
import { readAggregated, readGroupVersions, readResourceList } from './discovery';
import { TypeTables } from './tables';
import { fullName, splitApiVersion, VERBS, compareVersions } from './type';

const type = (apiVersion, kind, more = {}) => ({
  ...splitApiVersion(apiVersion),
  kind,
  plural: `${kind.toLowerCase()}s`,
  singular: kind.toLowerCase(),
  shortNames: [],
  scope: 'Namespaced',
  verbs: VERBS,
  ...more,
});
const CORE = [
  type('v1', 'Pod', { shortNames: ['po'] }),
  type('v1', 'Event', { shortNames: ['ev'] }),
  type('events.k8s.io/v1', 'Event', { shortNames: ['ev'] }),
  type('apps/v1', 'Deployment', { shortNames: ['deploy'] }),
  type('storage.k8s.io/v1', 'CSINode', { scope: 'Cluster' }),
];
const mapperOf = (custom = [], rules = {}, tables = new TypeTables()) =>
  tables.mapperOf({ types: [...custom, ...CORE], unavailable: [] }, rules);

function failure(attempt) {
  try {
    attempt();
  } catch ({ code, message, details }) {
    return { code, message, ...details };
  }
}

describe('names', () => {
  const mapper = mapperOf([
    type('a.example/v1beta1', 'Widget', { shortNames: ['wd'] }),
    type('a.example/v1', 'Widget', { shortNames: ['wd'] }),
    type('b.example/v2', 'Widget'),
    type('b.example/v10', 'Widget'),
    type('a.example/v1', 'Deployment', { shortNames: ['deploy'] }),
    type('a.example/v1', 'Gadget', { shortNames: ['gizmo'] }),
    type('a.example/v1', 'Gizmo'),
    type('storage.k8s/v1', 'CSINode'),
  ]);

  it.each([
    ['deploy', 'deployments.v1.apps'],
    ['Deployment', 'deployments.v1.apps'],
    [' DEPLOYMENTS ', 'deployments.v1.apps'],
    ['deployments.apps', 'deployments.v1.apps'],
    ['deployments.v1.apps', 'deployments.v1.apps'],
    ['Deployment.v1.apps', 'deployments.v1.apps'],
    ['deploy.a.example', 'deployments.v1.a.example'],
    ['pods.v1.', 'pods.v1'],
    ['pods.', 'pods.v1'],
    ['ev', 'events.v1'],
    ['events.events.k8s.io', 'events.v1.events.k8s.io'],
    ['csinodes.storage', 'csinodes.v1.storage.k8s.io'],
    ['csinodes.storage.k8s', 'csinodes.v1.storage.k8s'],
    ['wd', 'widgets.v1.a.example'],
    ['widgets.b.example', 'widgets.v10.b.example'],
    ['widgets.v1beta1.a.example', 'widgets.v1beta1.a.example'],
    ['gizmo', 'gizmos.v1.a.example'],
  ])('%j is %s', (name, expected) => expect(fullName(mapper.resolve(name))).toBe(expected));

  it.each([
    ['Widget', 'AmbiguousType', ['widgets.a.example', 'widgets.b.example']],
    ['deploymnets', 'UnknownType', ['deployments.apps', 'deployments.a.example']],
    ['pods.v2.', 'UnknownType', ['pods']],
    ['gadg', 'UnknownType', ['gadgets.a.example']],
    ['', 'UnknownType', []],
    ['constructor', 'UnknownType', []],
  ])('%j is an %s', (name, code, candidates) =>
    expect(failure(() => mapper.resolve(name))).toMatchObject({ code, candidates }),
  );

  it('maps a kind to its URL, and a resource to its kind', () => {
    expect(resourcePath(mapper.forKind('b.example/v2', 'Widget'))).toBe('/apis/b.example/v2/widgets');
    expect(mapper.find({ group: 'storage.k8s.io', plural: 'csinodes' })).toMatchObject({
      kind: 'CSINode',
      scope: 'Cluster',
      origin: 'builtin',
    });
    expect(failure(() => mapper.forKind('apps/v1beta1', 'Deployment')).message).toContain('served as apps/v1.');
    expect(failure(() => mapper.forKind('v1', 'pod')).candidates).toEqual(['pods']);
  });
});

describe('versions', () => {
  const ORDER = ['v10', 'v2', 'v1', 'v11beta2', 'v3beta10', 'v3beta2', 'v12alpha1', 'foo1', 'foo10'];

  it('the default is the best of those that are left, in whatever order they come', () => {
    fc.assert(
      fc.property(fc.shuffledSubarray(ORDER, { minLength: 1 }), (versions) => {
        const expected = ORDER.filter((version) => versions.includes(version));
        expect(versions.toSorted(compareVersions)).toEqual(expected);
        const mapper = mapperOf(versions.map((version) => type(`a.example/${version}`, 'Widget')));
        expect(mapper.resolve('widget').version).toBe(expected[0]);
      }),
      SEEDED,
    );
  });
});

describe('sharing', () => {
  const anyType = fc
    .tuple(
      fc.constantFrom('apps/v9', 'networking.k8s.io/v1', 'x.k8s.io/v1', 'system.kplane.dev/v1', 'a.example/v1'),
      fc.constantFrom('Widget', 'Deployment', 'Pod'),
      fc.constantFrom('Cluster', 'Namespaced'),
    )
    .map(([apiVersion, kind, scope]) => type(apiVersion, kind, { scope }));
  const described = (types) => types.map((each) => `${fullName(each)} ${each.scope}`).sort();

  it('each cluster gets what it reported and nothing else, whatever its neighbours report', () => {
    fc.assert(
      fc.property(fc.array(fc.uniqueArray(anyType, { selector: fullName }), { maxLength: 6 }), (reports) => {
        const tables = new TypeTables();
        const mappers = reports.map((custom) => mapperOf(custom, {}, tables));
        mappers.forEach((mapper, index) => {
          expect(described(mapper.all())).toEqual(described([...CORE, ...reports[index]]));
          for (const each of mapper.all()) expect(mapper.resolve(fullName(each))).toBe(each);
        });
      }),
      SEEDED,
    );
  });

  it('one table serves all with the same built-in types, system CRDs included', () => {
    const tables = new TypeTables();
    const native = new Set(['v1', 'apps/v1', 'events.k8s.io/v1', 'storage.k8s.io/v1']);
    const rules = { systemGroups: ['cert-manager.io'], native };
    const issuer = type('cert-manager.io/v1', 'Issuer');
    const plain = mapperOf([issuer], rules, tables);
    const lookalikes = [type('storage.k8s.io/v9', 'CSINode'), type('x.k8s.io/v1', 'Widget')];
    const neighbour = mapperOf([...lookalikes, issuer], rules, tables);
    expect(neighbour.builtin).toBe(plain.builtin);
    expect(neighbour.dynamic.map(fullName)).toEqual(lookalikes.map(fullName));
    expect(neighbour.resolve('csinodes').version).toBe('v1');

    expect(failure(() => mapperOf([], rules, tables).resolve('issuer')).code).toBe('UnknownType');
    expect(plain.resolve('issuer').origin).toBe('builtin');
  });
});

describe('discovery', () => {
  const entry = (resource, more = {}) => ({ resource, responseKind: { kind: 'Widget' }, scope: 'Cluster', ...more });

  it('a failing group, or a name that is no URL segment, hides nothing else', () => {
    const resources = [entry('widgets'), entry('..'), entry('a/b'), entry('kindless', { responseKind: undefined }), 7];
    const catalog = readAggregated({
      kind: 'APIGroupDiscoveryList',
      items: [
        {
          metadata: { name: 'a.example' },
          versions: [
            { version: 'v1', resources },
            { version: '..', resources },
          ],
        },
        { metadata: { name: '../..' }, versions: [{ version: 'v1', resources }] },
        { metadata: { name: 'metrics.k8s.io' }, versions: [{ version: 'v1beta1', freshness: 'Stale' }] },
        null,
      ],
    });
    expect(catalog.types.map(fullName)).toEqual(['widgets.v1.a.example']);
    expect(catalog.unavailable).toEqual(['metrics.k8s.io/v1beta1']);
    expect(failure(() => new TypeTables().mapperOf(catalog).resolve('podmetrics')).message).toContain('metrics.k8s.io');
  });

  it('reads the older documents', () => {
    const versions = ['apps/v1', '../../v1', 'apps/v1?x'].map((groupVersion) => ({ groupVersion }));
    expect(readGroupVersions({ kind: 'APIGroupList', groups: [{ versions }] })).toEqual(['apps/v1']);
    expect(readGroupVersions({ kind: 'APIVersions', versions: ['v1'] })).toEqual(['v1']);
    const resources = ['pods', 'pods/log'].map((name) => ({ name, singularName: '', kind: 'Pod', namespaced: true }));
    const types = readResourceList('v1', { kind: 'APIResourceList', resources });
    expect(types.map((each) => [qualifiedName(each), each.singular, each.scope])).toEqual([
      ['pods', 'pod', 'Namespaced'],
    ]);
  });

  it('takes nothing else for discovery', () => {
    fc.assert(
      fc.property(fc.jsonValue(), (value) => {
        expect([readAggregated(value), readGroupVersions(value), readResourceList('v1', value)]).toEqual(
          Array(3).fill(undefined),
        );
      }),
      SEEDED,
    );
  });
});
