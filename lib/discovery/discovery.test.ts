import { expect, test } from 'vitest';
import { readProxyRequest } from '../access/request';
import { apisOf, isSettling, joinApis, type Api, type Definition } from './apis';
import { aggregatedList } from './documents';
import { ownOpenApiV2 } from './openapi';
import { negotiate, wantedAt } from './request';

const wanted = (path: string) => wantedAt(readProxyRequest('GET', `/k8s/team/dev${path}`).segments);

test.each([
  ['', 'root'],
  ['/?a', 'root'],
  ['/ap%69s/', 'groups'],
  ['/apis/apps', 'group'],
  ['/apis/a.example/v1/?timeout=32s', 'resources'],
  ['/apis/metrics/v1', 'resources'],
  ['/openapi/v2/', 'openapi-v2'],
  ['/openapi/v3', 'openapi-index'],
  ['/openapi/v3/apis/networking.k8s.io/v1?hash=1', 'openapi-v3'],
  ['/openapi/v3/apis/a.example', 'none'],
  ['/openapi/v3/apis/apps/v1/more', 'none'],
  ['/openapi/v4', 'none'],
  ['/api', undefined],
  ['/apis/apps/v1', undefined],
  ['/apis/a.example/v1/things', undefined],
  ['/openapi/v3/api/v1', undefined],
  ['/openapi/v3/apis/batch/v1', undefined],
])('"%s" asks for %s', (path, document) => {
  expect(wanted(path)?.document).toBe(document);
});

const JSON_TYPE = 'application/json';
const aggregated = (version: string) => `${JSON_TYPE};g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`;

test.each([
  ['/apis', '', JSON_TYPE],
  ['/apis', 'text/html, *', JSON_TYPE],
  ['/apis', '*/*, application/yaml', 'application/yaml'],
  ['/apis', `application/yaml;q=0.5, ${JSON_TYPE};q=0.9`, JSON_TYPE],
  ['/apis', `${aggregated('v2')};profile=nopeer,${JSON_TYPE}`, aggregated('v2')],
  ['/apis', `${aggregated('v9')},${aggregated('v2beta1')},${JSON_TYPE}`, aggregated('v2beta1')],
  ['/apis', 'application/* ; as = APIGroupDiscoveryList; v=v2; g=apidiscovery.k8s.io', aggregated('v2')],
  ['/apis', `${JSON_TYPE};as=Table;v=v1;g=meta.k8s.io`, undefined],
  ['/apis/apps', `${aggregated('v2')},${JSON_TYPE}`, JSON_TYPE],
  ['/apis/apps', aggregated('v2'), undefined],
  ['/openapi/v2', 'application/yaml', undefined],
  ['/openapi/v3', 'application/yaml', JSON_TYPE],
])('%s with Accept "%s" is answered as %s', (path, accept, type) => {
  expect(negotiate(wanted(path), accept)?.contentType).toBe(type);
});

function crdWith(
  conditions: Record<string, string>,
  { group = 'a.example', shortNames = undefined, schema = {} } = {},
) {
  const names = { plural: 'things', kind: 'Thing' };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: schema } }];
  return {
    metadata: { name: `things.${group}` },
    spec: { group, scope: 'Cluster', names: { ...names, shortNames }, versions },
    status: {
      acceptedNames: names,
      conditions: Object.entries(conditions).map(([type, status]) => ({ type, status })),
    },
  } satisfies Definition;
}

test.each([
  [{}, undefined, true, 0],
  [{ NamesAccepted: 'True' }, undefined, true, 8],
  [{ NamesAccepted: 'True', Established: 'True' }, undefined, false, 8],
  [{ NamesAccepted: 'True', Established: 'True' }, ['new'], true, 8],
  [{ NamesAccepted: 'False', Established: 'True' }, ['taken'], false, 8],
  [{ NamesAccepted: 'False', Established: 'False' }, undefined, false, 0],
  [{ NamesAccepted: 'True', Established: 'True', Terminating: 'True' }, undefined, false, 5],
])(
  'a CRD with %j and the short names %j is settling: %s, and has %i verbs',
  (conditions, shortNames, settling, verbs) => {
    const crd = crdWith(conditions, { shortNames });
    expect([isSettling(crd), apisOf(crd)[0]?.resources[0].verbs.length ?? 0]).toEqual([settling, verbs]);
  },
);

test('an extension API server answers for its version in place of a CRD, and is stale until it does', () => {
  const extension: Api = { group: 'a.example', version: 'v1', source: 'extension' };
  const apis = joinApis([], apisOf(crdWith({ Established: 'True' })), [extension]);
  expect(aggregatedList(apis, 'v2').items).toEqual([
    { metadata: { name: 'a.example' }, versions: [{ version: 'v1', freshness: 'Stale' }] },
  ]);
});

test("nothing in a tenant's CRD draws a neighbour's schema out of the shared document", () => {
  const theirs = { $ref: '#/definitions/example.b.v1.Hush' };
  const crd = crdWith({ Established: 'True' }, { schema: { type: 'object', enum: [theirs] } });
  const shared = {
    paths: { '/apis/a.example/v1/things': { get: theirs } },
    definitions: { 'example.b.v1.Hush': { description: 'secret' }, 'example.a.v1.Thing': { description: 'secret' } },
  };
  const { definitions } = ownOpenApiV2(shared, apisOf(crd), [crd]);
  expect(Object.keys(definitions)).toEqual(['example.a.v1.Thing', 'example.a.v1.ThingList']);
  expect(JSON.stringify(definitions)).not.toContain('secret');
});
