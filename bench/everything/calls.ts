import type { Route } from '@/lib/contract/client';
import { refAt } from '../fleet/load';
import * as have from './fixtures';
import { inLab, live, newName, ONE, pending } from './fixtures';
import { LAB, PLAIN_CLASS, READERS, RESTORED, RIVAL, SHARED_PATH, SPARE, UNADOPTED, UNPINNED } from './lab';
import type { Lab, Reader } from './lab';
import type { Untimed } from './results';
import type { Request, Sample } from './time-calls';

function samples(kind: Sample<Route>['kind'], readers: Reader[]) {
  return <R extends Route>(request: NoInfer<Request<R> | Sample<R>['prepare']>): Sample<R> => ({
    kind,
    readers,
    prepare: typeof request === 'function' ? request : () => request,
  });
}

const everyone = Object.keys(READERS) as Reader[];
const read = samples('read', everyone);
const adminRead = samples('read', ['admin']);
const wholeRead = samples('whole read', everyone);
const adminWholeRead = samples('whole read', ['admin']);
const write = samples('write', ['admin']);
const dryRun = samples('dry run', ['admin']);

/** A request that has nothing but the parameters that a fixture gives. */
function at<Params>(fixture: (lab: Lab) => Promise<Params>): (lab: Lab) => Promise<{ params: Params }> {
  return async (lab) => ({ params: await fixture(lab) });
}

/** The same request each time, once a fixture exists. */
function given<const Input>(fixture: (lab: Lab) => Promise<unknown>, input: Input): (lab: Lab) => Promise<Input> {
  return (lab) => fixture(lab).then(() => input);
}

const DRY = { dryRun: true };
/** As many rows as the pages ask for. */
const PAGE = { query: { limit: 50 } };
const spare = { params: { name: SPARE } };
const team = { params: { name: 'team-0' } };
const NEEDS_PROVIDER = {
  untimed: 'It needs an identity provider, and most of its time would be that of the provider.',
};
export const NEEDS_LEGACY = {
  untimed: 'It needs a cluster-scoped fleet, and this one is namespaced. The benchmark "migration" times a migration.',
};
export const NEEDS_UNFINISHED = {
  untimed: 'It needs a migration that was killed halfway, which would freeze the fleet.',
};
export const NEEDS_NEW_CLUSTER = { untimed: 'It needs an empty cluster. The benchmark "recovery" times a recovery.' };

const MANIFEST = `{apiVersion: controlplane.kplane.dev/v1alpha1, kind: ControlPlane, metadata: {namespace: ${LAB}, name: imported}, spec: {classRef: {name: ${PLAIN_CLASS}}}}`;

/** How to time each call of the contract. The type requires an entry for every one. */
export const CALLS: { [R in Route]: Sample<R> | Untimed } = {
  'GET /sign-in': read({}),
  'POST /sign-in': write(({ server }) => ({ body: { token: server.tokens.admin ?? '' } })),
  'GET /sign-in/link': { untimed: 'A server prints one link, which works once.' },
  'GET /sign-in/oidc': NEEDS_PROVIDER,
  'GET /sign-in/oidc/callback': NEEDS_PROVIDER,
  'POST /sign-in/cli': write(async (lab) => ({
    body: { cli: have.cliAddress(lab) },
    headers: await have.newLogin(lab),
  })),
  'DELETE /session': write(async (lab) => ({ headers: await have.newLogin(lab) })),
  'GET /session': read({}),
  'GET /link': read({}),
  'GET /events': read({}),
  'GET /openapi.json': wholeRead({}),

  'GET /status': adminRead({}),
  'GET /overview': read({}),
  'GET /search': read({ query: { q: 'dev' } }),
  'GET /namespaces': read({}),
  'GET /control-planes': read(PAGE),
  'GET /filter-values': read({ query: { field: 'label' } }),
  'GET /control-planes.csv': wholeRead({}),
  'GET /namespaces/{namespace}/control-planes': read({ params: refAt(0), ...PAGE }),
  'GET /usage': read(PAGE),
  'GET /usage.csv': wholeRead({}),
  'GET /export': wholeRead({ query: { namespace: refAt(0).namespace } }),
  'POST /imports': dryRun({ body: new Blob([MANIFEST]), query: DRY }),

  'POST /name-previews': read({ body: { ...inLab, name: 'new' } }),
  'POST /namespaces/{namespace}/control-planes': write(() => ({
    params: inLab,
    body: { name: newName('plane'), className: PLAIN_CLASS },
  })),
  'GET /namespaces/{namespace}/control-planes/{name}': read(at(live)),
  'PATCH /namespaces/{namespace}/control-planes/{name}': write(async (lab) => ({
    params: await pending(lab),
    body: { labels: { round: newName('round') } },
  })),
  'DELETE /namespaces/{namespace}/control-planes/{name}': write(at(have.newControlPlane)),
  'PUT /namespaces/{namespace}/control-planes/{name}/protection': write(at(have.newControlPlane)),
  'DELETE /namespaces/{namespace}/control-planes/{name}/protection': write(async (lab) => {
    const params = await have.newControlPlane(lab);
    await lab.api.call(`PUT ${ONE}/protection`, { params });
    return { params };
  }),
  'PUT /namespaces/{namespace}/control-planes/{name}/freeze': write(async (lab) => ({
    params: await have.newControlPlane(lab),
    body: { reason: 'An audit' },
  })),
  'DELETE /namespaces/{namespace}/control-planes/{name}/freeze': write(async (lab) => {
    const params = await have.newControlPlane(lab);
    await lab.api.call(`PUT ${ONE}/freeze`, { params, body: { reason: 'An audit' } });
    return { params };
  }),
  'GET /deleted-control-planes': read(given(have.deletion, {})),
  'POST /namespaces/{namespace}/deleted-control-planes/{id}/bring-back': write(async (lab) => ({
    params: { ...inLab, id: (await have.newDeletion(lab)).id },
  })),
  'GET /namespaces/{namespace}/control-planes/{name}/events': read(at(live)),
  'GET /namespaces/{namespace}/control-planes/{name}/kubeconfig': wholeRead(at(live)),
  'GET /namespaces/{namespace}/control-planes/{name}/kubeconfig/info': read(at(live)),
  'POST /namespaces/{namespace}/control-planes/{name}/rotate': dryRun(async (lab) => ({
    params: await live(lab),
    query: DRY,
  })),
  'POST /namespaces/{namespace}/control-planes/{name}/controllers': dryRun(async (lab) => ({
    params: await live(lab),
    query: DRY,
  })),
  'GET /namespaces/{namespace}/control-planes/{name}/registrations': read(at(live)),
  'POST /namespaces/{namespace}/control-planes/{name}/registrations': write(async (lab) => ({
    params: await have.newControlPlane(lab),
    body: { name: newName('services'), services: ['Workloads'] },
  })),
  'PATCH /namespaces/{namespace}/control-planes/{name}/registrations/{registration}': write(async (lab) => ({
    params: await have.newRegistration(lab),
    body: { services: ['Scheduler'], mode: null },
  })),
  'DELETE /namespaces/{namespace}/control-planes/{name}/registrations/{registration}': write(at(have.newRegistration)),

  'POST /bulk-selections': read({ body: { filter: { namespace: refAt(0).namespace } } }),
  'POST /bulk-previews': dryRun({ body: { action: { type: 'delete' }, filter: { namespace: refAt(0).namespace } } }),
  'GET /bulk-changes': read(given(have.bulkChanges, {})),
  'GET /bulk-changes/{id}': adminRead(at(have.bulkChanges)),
  'POST /bulk-changes': write(async (lab) => ({ body: await have.bulkRequest(lab), after: () => have.jobsEnded(lab) })),
  'POST /bulk-changes/{id}/resume': write(async (lab) => ({
    params: await have.interruptedBulkChange(lab),
    after: () => have.jobsEnded(lab),
  })),
  'POST /bulk-changes/{id}/abandon': write(at(have.interruptedBulkChange)),

  'POST /namespaces/{namespace}/control-planes/{name}/access': write(async (lab) => ({
    params: await live(lab),
    body: { level: 'view', name: newName('token') },
  })),
  'GET /namespaces/{namespace}/control-planes/{name}/access': read(at(live)),
  'DELETE /namespaces/{namespace}/control-planes/{name}/access/{id}': write(async (lab) => ({
    params: { ...(await live(lab)), id: (await have.newToken(lab)).id },
  })),
  'POST /revocations': write(async (lab) => {
    const { token } = await lab.api.call(`POST ${ONE}/access`, { params: await live(lab), body: { level: 'view' } });
    return { body: { token } };
  }),
  'GET /namespaces/{namespace}/control-planes/{name}/entitlements': read(at(live)),
  'GET /access': adminRead({ query: { user: READERS.member } }),
  'GET /access-history': adminRead(PAGE),
  'GET /access-history.csv': adminWholeRead({}),

  'GET /namespaces/{namespace}/control-planes/{name}/types': read(at(live)),
  'GET /namespaces/{namespace}/control-planes/{name}/objects': read(async (lab) => ({
    params: await live(lab),
    query: { type: 'namespaces' },
  })),
  'GET /namespaces/{namespace}/control-planes/{name}/object': read(async (lab) => ({
    params: await live(lab),
    query: { type: 'namespaces', name: 'default' },
  })),
  'GET /namespaces/{namespace}/control-planes/{name}/contents': wholeRead(at(live)),

  'POST /namespaces/{namespace}/control-planes/{name}/snapshots': write(async (lab) => ({
    params: await live(lab),
    body: {},
    after: () => have.jobsEnded(lab),
  })),
  'GET /namespaces/{namespace}/snapshots': read(given(have.snapshot, { params: inLab })),
  'GET /namespaces/{namespace}/snapshots/{id}': read(at(have.snapshot)),
  'DELETE /namespaces/{namespace}/snapshots/{id}': write(at(have.newSnapshot)),
  'GET /namespaces/{namespace}/snapshots/{id}/file': wholeRead(at(have.snapshot)),
  'POST /namespaces/{namespace}/snapshot-files': write(async (lab) => ({
    params: inLab,
    body: await have.snapshotFile(lab),
  })),
  'DELETE /namespaces/{namespace}/kept-snapshots/{clusterPath}': dryRun(async (lab) => ({
    params: { ...inLab, clusterPath: await have.destroyedWithSnapshot(lab) },
    query: DRY,
  })),
  'GET /namespaces/{namespace}/snapshot-usage': read({ params: inLab }),
  'PUT /tenants/{name}/snapshot-limit': write({ ...spare, body: { bytes: 2 ** 30 } }),
  'DELETE /namespaces/{namespace}/control-planes/{name}/earlier-schedules': write(at(pending)),
  'POST /namespaces/{namespace}/control-planes/{name}/restores': write(async (lab) => ({
    params: await live(lab),
    body: { snapshot: (await have.snapshot(lab)).id, withoutUndo: true },
    after: () => have.jobsEnded(lab),
  })),
  'GET /namespaces/{namespace}/control-planes/{name}/restores': read(at(have.restore)),
  'GET /namespaces/{namespace}/control-planes/{name}/restores/{id}': read(at(have.restore)),
  'DELETE /namespaces/{namespace}/control-planes/{name}/restores/{id}': write(async (lab) => {
    const { params, resume } = await have.stalledRestore(lab);
    return { params, after: resume };
  }),
  'GET /jobs': read({}),
  'DELETE /jobs/{id}': write(async (lab) => {
    const { params, resume } = await have.stalledRestore(lab);
    return { params, after: resume };
  }),
  'GET /snapshot-key': adminRead({}),
  'POST /snapshot-key/downloads': write({}),
  'GET /stored-snapshots': adminRead(given(have.storedSnapshot, PAGE)),
  'POST /stored-snapshots/{id}/adopt': dryRun(async (lab) => ({
    params: { id: await have.storedSnapshot(lab) },
    body: { namespace: SPARE },
    query: DRY,
  })),
  'GET /recovery': adminWholeRead({}),
  'POST /recovery': NEEDS_NEW_CLUSTER,

  'GET /namespaces/{namespace}/control-planes/{name}/routing': read({ params: refAt(1) }),
  'POST /namespaces/{namespace}/control-planes/{name}/routing/checks': wholeRead(async (lab) => ({
    params: await live(lab),
    body: { url: 'external' },
  })),
  'GET /routing': read({}),
  'GET /routing/control-planes': read(async ({ api }) => {
    const [widest] = (await api.call('GET /routing', {})).ways.toSorted((a, b) => b.total - a.total);
    return { query: { way: widest?.id ?? '', ...PAGE.query } };
  }),
  'POST /routing/traces': read(async (lab) => ({
    body: { url: `https://${await have.pathOfPlane(lab, refAt(1))}.example.com` },
  })),

  'GET /findings': read({ query: { ...PAGE.query, grouped: true } }),
  'POST /namespaces/{namespace}/control-planes/{name}/fixes/{fix}': dryRun({
    params: { ...UNPINNED, fix: 'pin-path' },
    query: DRY,
  }),
  'GET /shared-paths/{clusterPath}': adminRead({ params: { clusterPath: SHARED_PATH } }),
  'POST /shared-paths/{clusterPath}/resolution': dryRun({
    params: { clusterPath: SHARED_PATH },
    body: { keeper: RIVAL },
    query: DRY,
  }),
  'DELETE /shared-paths/{clusterPath}/resolution': { untimed: 'It needs a resolution that was killed halfway.' },
  'DELETE /exposures/{clusterPath}': write(async (lab) => ({ params: { clusterPath: await have.newExposure(lab) } })),
  'GET /retained-data': read(given(have.deletion, PAGE)),
  'POST /retained-data/{clusterPath}/purge': dryRun(async (lab) => ({ params: await have.deletion(lab), query: DRY })),
  'POST /retained-data/purges': dryRun(async (lab) => ({
    body: { clusterPaths: [(await have.deletion(lab)).clusterPath] },
    query: DRY,
  })),
  'DELETE /retained-data/{clusterPath}/purge': write(async (lab) => {
    const { clusterPath } = await have.newDeletion(lab);
    await lab.api.call('POST /retained-data/purges', { body: { clusterPaths: [clusterPath] } });
    return { params: { clusterPath } };
  }),

  'GET /tenants': read({}),
  'POST /tenants': write(() => ({ body: { name: newName('project'), parent: SPARE } })),
  'GET /tenants/{name}': read(team),
  // A real change of quota, and a real deletion, wait for kube-controller-manager, which does not run.
  'PATCH /tenants/{name}': dryRun({ ...team, body: { quota: 1_000 }, query: DRY }),
  'PATCH /tenants/{name}/details': write(() => ({ ...spare, body: { contact: newName('person') } })),
  'PUT /tenants/{name}/allowed-classes': write({ ...spare, body: { classes: [PLAIN_CLASS] } }),
  'DELETE /tenants/{name}': dryRun(async (lab) => ({ params: await have.newProject(lab), query: DRY })),
  'POST /tenants/{name}/adopt': dryRun({ params: { name: UNADOPTED }, body: { parent: SPARE }, query: DRY }),
  'GET /organisations.yaml': adminWholeRead({}),
  'GET /adoptable-namespaces': adminRead({}),
  'GET /relink': adminRead({}),
  'POST /relink': dryRun({ body: { namespaces: [RESTORED] }, query: DRY }),
  'GET /tenants/{name}/members': read(spare),
  'POST /tenants/{name}/members': write(() => ({
    ...spare,
    body: { kind: 'User', name: newName('person'), role: 'viewer' },
  })),
  'DELETE /tenants/{name}/members': write(async (lab) => ({ ...spare, query: await have.newMember(lab) })),
  'GET /tenants/{name}/pipelines': read(given(have.pipeline, spare)),
  'POST /tenants/{name}/pipelines': write(({ issuer }) => ({
    ...spare,
    body: { name: newName('ci'), role: 'viewer', issuer: issuer.url, claims: have.PIPELINE_CLAIMS },
  })),
  'DELETE /tenants/{name}/pipelines/{pipeline}': write(async (lab) => ({
    params: { name: SPARE, pipeline: await have.newPipeline(lab) },
  })),
  'POST /sign-in/pipeline': write(async (lab) => ({
    body: { tenant: SPARE, name: await have.pipeline(lab), idToken: await lab.issuer.sign(lab.server.url) },
  })),

  'GET /classes': read({}),
  'POST /classes': write(() => ({ body: { name: newName('class') } })),
  'PATCH /classes/{name}': dryRun({ params: { name: 'edge' }, body: { deletionPolicy: 'Destroy' }, query: DRY }),
  'DELETE /classes/{name}': write(at(have.newClass)),
  'GET /addons': read(given(have.addon, {})),
  'POST /addons': dryRun({ body: { name: 'everywhere', manifests: have.ADDON_MANIFESTS, selector: {} }, query: DRY }),
  'GET /addons/{name}': adminRead(at(have.addon)),
  'GET /addons/{name}/manifests': adminRead(at(have.addon)),
  'PUT /addons/{name}': dryRun(async (lab) => ({ params: await have.addon(lab), body: { selector: {} }, query: DRY })),
  'DELETE /addons/{name}': write(at(have.newAddon)),
  'POST /addons/{name}/resume': write(async (lab) => ({ params: await have.addon(lab), body: {} })),

  'GET /blueprints': read(given(have.blueprint, {})),
  'POST /namespaces/{namespace}/blueprints': write(() => ({
    params: inLab,
    body: { name: newName('recipe'), spec: have.blueprintSpec() },
  })),
  'GET /namespaces/{namespace}/blueprints/{name}': read(at(have.blueprint)),
  'PUT /namespaces/{namespace}/blueprints/{name}': write(async (lab) => ({
    params: await have.blueprint(lab),
    body: { spec: have.blueprintSpec() },
  })),
  'DELETE /namespaces/{namespace}/blueprints/{name}': write(at(have.newBlueprint)),
  'POST /cluster-blueprints': write(() => ({ body: { name: newName('offer'), spec: have.blueprintSpec() } })),
  'GET /cluster-blueprints/{name}': read(at(have.clusterBlueprint)),
  'PUT /cluster-blueprints/{name}': write(async (lab) => ({
    params: await have.clusterBlueprint(lab),
    body: { spec: have.blueprintSpec() },
  })),
  'DELETE /cluster-blueprints/{name}': write(at(have.newClusterBlueprint)),
  'GET /namespaces/{namespace}/control-planes/{name}/blueprint': read(have.outdated),
  'POST /namespaces/{namespace}/control-planes/{name}/blueprint': write(async (lab) => {
    const { params, revision } = await have.newOutdated(lab);
    return { params, body: { revision } };
  }),
  'DELETE /namespaces/{namespace}/control-planes/{name}/blueprint': write(have.newOutdated),

  'GET /migrations/inventory': adminWholeRead({}),
  'POST /migrations': NEEDS_LEGACY,
  'POST /migrations/manifests': NEEDS_LEGACY,
  'POST /moves': dryRun(async (lab) => ({
    body: { namespace: SPARE, controlPlanes: [await pending(lab)] },
    query: DRY,
  })),
  'POST /namespaces/{namespace}/control-planes/{name}/move': dryRun(async (lab) => ({
    params: await pending(lab),
    body: { namespace: SPARE },
    query: DRY,
  })),
  'GET /migrations': adminRead(given(have.move, {})),
  'GET /migrations/{id}': adminRead(at(have.move)),
  'POST /migrations/{id}/resume': NEEDS_UNFINISHED,
  'POST /migrations/{id}/abandon': NEEDS_UNFINISHED,
  'POST /migrations/{id}/rollback': dryRun(async (lab) => ({ params: await have.move(lab), body: {}, query: DRY })),
  'GET /migrations/{id}/backup': adminWholeRead(at(have.move)),
  'DELETE /migrations/{id}/backup': dryRun(async (lab) => ({ params: await have.move(lab), query: DRY })),
  'GET /migrations/{id}/report': adminWholeRead(at(have.move)),
  'GET /migrations/{id}/cleanup': adminWholeRead(at(have.move)),
  'POST /migrations/{id}/cleanup': dryRun(async (lab) => ({
    params: await have.move(lab),
    body: { namespaces: [] },
    query: DRY,
  })),

  // These come last, so that the calls above have filled the log.
  'GET /activity': read(PAGE),
  'GET /activity.csv': wholeRead({}),
};
