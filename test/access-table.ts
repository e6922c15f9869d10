/** What fills a route's parameters, unless its row says otherwise under `at`. */
export const VICTIM = {
  namespace: 'victims',
  name: 'crown-jewels',
  clusterPath: 'hidden-path',
  registration: 'services',
  blueprint: 'recipe',
  fix: 'pin-path',
  id: 'some-migration',
};

const { namespace, name } = VICTIM;
const CP = '/namespaces/{namespace}/control-planes';
const ONE = `${CP}/{name}`;
const tenant = { at: { name: namespace } };
const blueprint = { at: { name: VICTIM.blueprint } };
const manifest = {
  apiVersion: 'controlplane.kplane.dev/v1alpha1',
  kind: 'ControlPlane',
  metadata: { namespace, name },
  spec: { deletionPolicy: 'Destroy' },
};
const registration = { services: ['Controllers'] };

/** The status that each call gives: without credentials, to another tenant's owner, and to the victim's own viewer. */
export const ACCESS = {
  'GET /sign-in': [200, 200, 200],
  'POST /sign-in': [401, 401, 401, { body: { token: 'wrong' } }],
  'GET /sign-in/link': [303, 303, 303, { query: '?code=wrong' }],
  'GET /sign-in/oidc': [404, 404, 404],
  'GET /sign-in/oidc/callback': [404, 404, 404, { query: '?state=wrong' }],
  'DELETE /session': [204, 204, 204],
  'GET /session': [401, 200, 200],
  'GET /openapi.json': [401, 200, 200],
  'GET /status': [401, 403, 403],
  'GET /events': [401, 200, 200],

  'GET /namespaces': [401, 200, 200],
  'POST /name-previews': [401, 200, 200, { body: { namespace, name } }],
  'GET /overview': [401, 200, 200],
  'GET /control-planes': [401, 200, 200],
  [`GET ${CP}`]: [401, 403, 200],
  [`POST ${CP}`]: [401, 403, 403, { body: { name: 'new' } }],
  [`GET ${ONE}`]: [401, 403, 200],
  [`PATCH ${ONE}`]: [401, 403, 403, { body: { deletionPolicy: 'Destroy' } }],
  [`DELETE ${ONE}`]: [401, 403, 403],
  [`GET ${ONE}/events`]: [401, 403, 200],
  [`GET ${ONE}/kubeconfig`]: [401, 403, 403],
  [`GET ${ONE}/kubeconfig/info`]: [401, 403, 403],
  [`POST ${ONE}/access`]: [401, 403, 403, { body: { level: 'view' } }],
  [`GET ${ONE}/access`]: [401, 403, 403],
  [`DELETE ${ONE}/access/{id}`]: [401, 403, 403],
  [`GET ${ONE}/entitlements`]: [401, 403, 403],
  'GET /access': [401, 403, 403, { query: '?user=owner' }],
  // It takes a login, and these requests carry a Kubernetes token.
  'POST /sign-in/cli': [401, 422, 422, { body: { cli: `4000.${'x'.repeat(342)}` } }],
  [`GET ${ONE}/registrations`]: [401, 403, 200],
  [`POST ${ONE}/registrations`]: [401, 403, 403, { body: { name: 'new', ...registration } }],
  [`PATCH ${ONE}/registrations/{registration}`]: [401, 403, 403, { body: registration }],
  [`DELETE ${ONE}/registrations/{registration}`]: [401, 403, 403],

  [`GET ${ONE}/routing`]: [401, 403, 200],
  [`POST ${ONE}/routing/checks`]: [401, 403, 200, { body: { url: 'external' } }],
  'GET /routing': [401, 200, 200],
  'GET /routing/control-planes': [401, 200, 200, { query: '?way=any' }],
  'POST /routing/traces': [401, 200, 200, { body: { url: 'https://shared.test/clusters/hidden-path/control-plane' } }],

  [`GET ${ONE}/types`]: [401, 403, 403],
  [`GET ${ONE}/objects`]: [401, 403, 403, { query: '?type=secrets' }],
  [`GET ${ONE}/object`]: [401, 403, 403, { query: '?type=secrets&name=any' }],
  [`GET ${ONE}/contents`]: [401, 403, 403],
  [`POST ${ONE}/rotate`]: [401, 403, 403],
  'GET /search': [401, 200, 200, { query: '?q=c' }],

  'GET /findings': [401, 200, 200],
  [`POST ${ONE}/fixes/{fix}`]: [401, 403, 403],
  'GET /retained-data': [401, 200, 200],
  'POST /retained-data/{clusterPath}/purge': [401, 403, 403],

  'DELETE /retained-data/{clusterPath}/purge': [401, 403, 403],
  'GET /relink': [401, 403, 403],
  'POST /relink': [401, 403, 403, { body: {} }],
  'GET /adoptable-namespaces': [401, 200, 200],
  'GET /tenants': [401, 200, 200],
  'POST /tenants': [401, 403, 403, { body: { name: 'project', parent: namespace } }],
  'GET /tenants/{name}': [401, 403, 200, tenant],
  'PATCH /tenants/{name}': [401, 403, 403, { ...tenant, body: { quota: 1 } }],
  'DELETE /tenants/{name}': [401, 403, 403, tenant],
  'POST /tenants/{name}/adopt': [401, 403, 403, { ...tenant, body: { parent: 'elsewhere' } }],
  'GET /tenants/{name}/members': [401, 403, 403, tenant],
  'POST /tenants/{name}/members': [
    401,
    403,
    403,
    { ...tenant, body: { kind: 'User', name: 'stranger', role: 'owner' } },
  ],
  'DELETE /tenants/{name}/members': [401, 403, 403, { ...tenant, query: '?kind=User&name=viewer' }],
  'GET /activity': [401, 200, 200],

  'GET /classes': [401, 200, 200],
  'POST /classes': [401, 403, 403, { body: { name: 'new' } }],
  'PATCH /classes/{name}': [401, 403, 403, { at: { name: 'starter' }, body: { deletionPolicy: 'Destroy' } }],
  'DELETE /classes/{name}': [401, 403, 403, { at: { name: 'routed' } }],
  'GET /blueprints': [401, 200, 200],
  'POST /cluster-blueprints': [401, 403, 403, { body: { name: 'new', spec: {} } }],
  'GET /cluster-blueprints/{name}': [401, 404, 200, blueprint],
  'PUT /cluster-blueprints/{name}': [401, 403, 403, { ...blueprint, body: { spec: {} } }],
  'DELETE /cluster-blueprints/{name}': [401, 403, 403, blueprint],
  'POST /namespaces/{namespace}/blueprints': [401, 403, 403, { body: { name: 'new', spec: {} } }],
  'GET /namespaces/{namespace}/blueprints/{name}': [401, 404, 200, blueprint],
  'PUT /namespaces/{namespace}/blueprints/{name}': [401, 403, 403, { ...blueprint, body: { spec: {} } }],
  'DELETE /namespaces/{namespace}/blueprints/{name}': [401, 403, 403, blueprint],
  [`GET ${ONE}/blueprint`]: [401, 403, 200],
  [`POST ${ONE}/blueprint`]: [401, 403, 403, { body: { revision: 'any' } }],
  [`DELETE ${ONE}/blueprint`]: [401, 403, 403],
  // An import answers for each object by itself, and here refuses it.
  'POST /imports': [401, 200, 200, { body: manifest }],
  'GET /export': [401, 403, 200, { query: `?namespace=${namespace}` }],

  'GET /migrations': [401, 403, 403],
  'POST /migrations': [401, 403, 403, { body: { defaultNamespace: 'elsewhere' } }],
  'GET /migrations/inventory': [401, 403, 403],
  'POST /migrations/manifests': [401, 403, 403, { body: { defaultNamespace: 'elsewhere' } }],
  'GET /migrations/{id}': [401, 403, 403],
  'POST /migrations/{id}/resume': [401, 403, 403, { body: {} }],
  'POST /migrations/{id}/rollback': [401, 403, 403],
  'GET /migrations/{id}/backup': [401, 403, 403],
  'DELETE /migrations/{id}/backup': [401, 403, 403],
  'GET /migrations/{id}/report': [401, 403, 403],
  'GET /migrations/{id}/cleanup': [401, 403, 403],
  'POST /migrations/{id}/cleanup': [401, 403, 403, { body: { namespaces: [namespace] } }],
  [`POST ${ONE}/move`]: [401, 403, 403, { body: { namespace: 'elsewhere' } }],
  'POST /moves': [401, 403, 403, { body: { namespace: 'elsewhere', controlPlanes: [{ namespace, name }] } }],
};
