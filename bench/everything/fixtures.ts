import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { BulkAction, BulkRequest } from '@/lib/bulk/api';
import { BULK_FORMAT } from '@/lib/bulk/journal';
import { EXPOSURE_FORMAT } from '@/lib/claims/exposure';
import { CP } from '@/lib/contract/call';
import { DEFAULT_PREFIX } from '@/lib/kplane';
import type { Ref } from '@/lib/kube/object';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { memoize } from '@/lib/memoize';
import { CLASSES, CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { tenantRecord } from '@/lib/tenants/record';
import { Tree } from '@/lib/tenants/tree';
import { Records } from '@/server/cluster/records';
import { ignoring } from '@/server/kube/errors';
import { waitUntil } from '@/server/process/timing';
import { OperatorCache } from '@/server/sandbox/operator/context';
import { reconcileControlPlane } from '@/server/sandbox/operator/control-planes';
import { refAt, statusOf } from '../fleet/load';
import { LAB, PLAIN_CLASS, SPARE, type Lab } from './lab';

/*
 * The state that calls, pages and commands need. None of it is timed. What is wrapped in `memoize` is made once for a lab,
 * when it is first needed. The rest makes a new thing each time, for work that uses it up.
 */

export const ONE = `${CP}/{name}` as const;
export const inLab = { namespace: LAB };
export const ADDON_MANIFESTS = '{apiVersion: v1, kind: Namespace, metadata: {name: platform}}\n';
/** No control plane has this label, since only one of them has an API server to apply anything to. */
export const ADDON_SELECTOR = { matchLabels: { addon: 'wanted' } };
export const BULK_ROWS = 20;

let made = 0;
export const newName = (stem: string): string => `${stem}-${++made}`;

const until = (what: string, isSo: () => Promise<unknown>): Promise<unknown> =>
  waitUntil(what, async () => Boolean(await isSo()), { timeoutMs: 60_000 });

/** No operator runs, so it stays Pending. */
export async function newControlPlane({ api }: Lab, body: object = {}): Promise<Required<Ref>> {
  const name = newName('plane');
  await api.call(`POST ${CP}`, { params: inLab, body: { name, className: PLAIN_CLASS, ...body } });
  return { ...inLab, name };
}

export const pending = memoize((lab: Lab) => newControlPlane(lab));

/** The sandbox's operator makes one pass over this control plane alone. It would start an API server for each of a fleet. */
async function operate({ kube: client, clusters, router, directory }: Lab, ref: Ref): Promise<void> {
  const cache = new OperatorCache();
  cache.classes.replace((await client.list(CLASSES)).items);
  cache.endpoints.replace((await client.list(ENDPOINTS, { namespace: ref.namespace })).items);
  const naming = { profile: 'namespaced', prefix: DEFAULT_PREFIX } as const;
  const context = { client, clusters, router, cache, naming, logFile: join(directory, 'operator.log') };
  const found = await client.get(CONTROL_PLANES, ref);
  if (found) await reconcileControlPlane(context, found).catch(ignoring(409));
}

/** One that is Ready, with a real API server. */
async function newLive(lab: Lab, body?: object): Promise<Required<Ref>> {
  const params = await newControlPlane(lab, body);
  await until('a live control plane', async () => {
    await operate(lab, params);
    return (await lab.api.call(`GET ${ONE}`, { params })).status === 'ready';
  });
  return params;
}

export const live = memoize((lab: Lab) => newLive(lab));

export const pathOfPlane = async ({ api }: Lab, params: Required<Ref>): Promise<string> =>
  (await api.call(`GET ${ONE}`, { params })).clusterPath;

/** Changes one control plane of the first tenant, and resolves once Planedeck's cache has the change. */
export async function changeFleet({ kube, api }: Lab): Promise<void> {
  const [params, reason] = [refAt(0), `Change${++made}Seen`];
  await kube.patch(CONTROL_PLANES, params, { status: statusOf(params, reason) }, { subresource: 'status' });
  while (!JSON.stringify(await api.call(`GET ${ONE}`, { params })).includes(reason));
}

/** Deletes a new control plane under Retain. */
export async function newDeletion(lab: Lab): Promise<{ id: string; name: string; clusterPath: string }> {
  const params = await newControlPlane(lab);
  const { clusterPath } = await lab.api.call(`DELETE ${ONE}`, { params });
  let id: string | undefined;
  await until('the deletion', async () => {
    const { items } = await lab.api.call('GET /deleted-control-planes', {});
    const retained = await lab.api.call('GET /retained-data', { query: { q: clusterPath } });
    return (id = retained.total > 0 ? items.find(({ name }) => name === params.name)?.id : undefined);
  });
  return { id: id ?? '', name: params.name, clusterPath };
}

export const deletion = memoize(newDeletion);

/** A path whose credentials were exposed and have been rotated, so that only the owner's word is missing. */
export async function newExposure(lab: Lab): Promise<string> {
  const [clusterPath, now] = [await pathOfPlane(lab, await newControlPlane(lab)), new Date().toISOString()];
  await new Records(lab.kube, EXPOSURE_FORMAT).create(clusterPath, { noticedAt: now, causes: [], rotatedAt: now });
  return clusterPath;
}

export async function newRegistration(lab: Lab): Promise<Required<Ref> & { registration: string }> {
  const [params, name] = [await newControlPlane(lab), newName('services')];
  await lab.api.call(`POST ${ONE}/registrations`, { params, body: { name, services: ['Workloads'] } });
  return { ...params, registration: name };
}

export async function newToken(lab: Lab): Promise<{ id: string; token: string }> {
  return lab.api.call(`POST ${ONE}/access`, {
    params: await live(lab),
    body: { level: 'view', name: newName('token') },
  });
}

async function snapshotEnded({ api }: Lab, id: string): Promise<void> {
  await until('the snapshot', async () => {
    const { phase, error } = await api.call('GET /namespaces/{namespace}/snapshots/{id}', { params: { ...inLab, id } });
    if (phase === 'Failed') throw new Error(`The snapshot failed: ${error}`);
    return phase === 'Succeeded';
  });
}

export async function newSnapshot(lab: Lab): Promise<{ namespace: string; id: string }> {
  await jobsEnded(lab);
  const { id } = await lab.api.call(`POST ${ONE}/snapshots`, { params: await live(lab), body: {} });
  await snapshotEnded(lab, id);
  return { ...inLab, id };
}

export const snapshot = memoize(newSnapshot);

/** The path of a control plane that was destroyed, and whose snapshot is kept. */
export const destroyedWithSnapshot = memoize(async (lab: Lab): Promise<string> => {
  const params = await newLive(lab, { deletionPolicy: 'Destroy' });
  await snapshotEnded(lab, (await lab.api.call(`POST ${ONE}/snapshots`, { params, body: {} })).id);
  const { clusterPath } = await lab.api.call(`DELETE ${ONE}`, { params });
  await operate(lab, params);
  await until('its snapshot to be kept', async () => {
    const { items } = await lab.api.call('GET /namespaces/{namespace}/snapshots', { params: inLab });
    return items.some(({ controlPlane, keptUntil }) => controlPlane === params.name && keptUntil);
  });
  return clusterPath;
});

export const snapshotFile = memoize(async (lab: Lab): Promise<Blob> => {
  const params = await snapshot(lab);
  return (await lab.api.send('GET /namespaces/{namespace}/snapshots/{id}/file', { params })).blob();
});

export async function newUpload(lab: Lab): Promise<string> {
  const body = await snapshotFile(lab);
  return (await lab.api.call('POST /namespaces/{namespace}/snapshot-files', { params: inLab, body })).id;
}

/** A snapshot whose file is in the store and whose record is lost. */
export const storedSnapshot = memoize(async (lab: Lab): Promise<string> => {
  const { id } = await newSnapshot(lab);
  const { items } = await lab.kube.list(CONFIG_MAPS, { namespace: STATE_NAMESPACE, metadataOnly: true });
  for (const { metadata } of items.filter((each) => each.metadata.name.endsWith(id)))
    await lab.kube.delete(CONFIG_MAPS, metadata);
  await until('the stored snapshot', async () => (await lab.api.call('GET /stored-snapshots', {})).total);
  return id;
});

export const jobsEnded = ({ api }: Lab): Promise<unknown> =>
  until('the jobs to end', async () => {
    const { items } = await api.call('GET /jobs', {});
    return items.every(({ state }) => state === 'Interrupted');
  });

export async function newRestore(lab: Lab): Promise<Required<Ref> & { id: string }> {
  const [params, { id }] = [await live(lab), await snapshot(lab)];
  const body = { snapshot: id, withoutUndo: true };
  return { ...params, ...(await lab.api.call(`POST ${ONE}/restores`, { params, body })) };
}

export const restore = memoize((lab: Lab) => newRestore(lab).finally(() => jobsEnded(lab)));

/** A restore that cannot end until `resume` is called. */
export async function stalledRestore(lab: Lab): Promise<{ params: Required<Ref> & { id: string }; resume(): void }> {
  await snapshot(lab);
  await jobsEnded(lab);
  const resume = lab.clusters.stall();
  return { resume, params: await newRestore(lab).catch((error: unknown) => (resume(), Promise.reject(error))) };
}

export async function bulkRequest({ api }: Lab): Promise<BulkRequest> {
  const action: BulkAction = { type: 'label', labels: { round: newName('round') } };
  const controlPlanes = Array.from({ length: BULK_ROWS }, (_, index) => refAt(index));
  return { action, targets: (await api.call('POST /bulk-previews', { body: { action, controlPlanes } })).targets };
}

async function bulkEnded({ api }: Lab, params: { id: string }): Promise<void> {
  await until(
    'the bulk change',
    async () => (await api.call('GET /bulk-changes/{id}', { params })).phase !== 'Running',
  );
}

export async function newBulkChange(lab: Lab): Promise<{ id: string }> {
  await jobsEnded(lab);
  const { id } = await lab.api.call('POST /bulk-changes', { body: await bulkRequest(lab) });
  await bulkEnded(lab, { id });
  await jobsEnded(lab);
  return { id };
}

/** As many as one user's are kept. */
export const bulkChanges = memoize(async (lab: Lab): Promise<{ id: string }> => {
  for (let earlier = 0; earlier < 4; earlier++) await newBulkChange(lab);
  return newBulkChange(lab);
});

/** A job whose journal is put back to what a replica that was killed would have left. */
export async function interruptedBulkChange(lab: Lab): Promise<{ id: string }> {
  const { id } = await newBulkChange(lab);
  await new Records(lab.kube, BULK_FORMAT).change(id, (journal) => {
    const rows = journal?.rows.map((row) => ({ ...row, outcome: 'pending' as const })) ?? [];
    return journal && { ...journal, phase: 'Interrupted' as const, steps: [], rows };
  });
  return { id };
}

export async function newProject({ api }: Lab): Promise<{ name: string }> {
  const name = newName('project');
  await api.call('POST /tenants', { body: { name, parent: SPARE } });
  return { name };
}

export async function newMember({ api }: Lab): Promise<{ kind: 'User'; name: string }> {
  const member = { kind: 'User', name: newName('person') } as const;
  await api.call('POST /tenants/{name}/members', { params: { name: SPARE }, body: { ...member, role: 'viewer' } });
  return member;
}

export const PIPELINE_CLAIMS = { repository_id: '123456' };

export async function newPipeline({ api, issuer }: Lab): Promise<string> {
  const body = { name: newName('ci'), role: 'viewer', issuer: issuer.url, claims: PIPELINE_CLAIMS } as const;
  await api.call('POST /tenants/{name}/pipelines', { params: { name: SPARE }, body });
  return body.name;
}

export const pipeline = memoize(newPipeline);

export async function newClass({ api }: Lab): Promise<{ name: string }> {
  const name = newName('class');
  await api.call('POST /classes', { body: { name } });
  return { name };
}

export async function newAddon({ api }: Lab): Promise<{ name: string }> {
  const name = newName('addon');
  await api.call('POST /addons', { body: { name, manifests: ADDON_MANIFESTS, selector: ADDON_SELECTOR } });
  return { name };
}

export const addon = memoize(newAddon);

export const blueprintSpec = (): { controlPlane: { className: string; labels: Record<string, string> } } => ({
  controlPlane: { className: PLAIN_CLASS, labels: { version: newName('v') } },
});

export async function newBlueprint({ api }: Lab): Promise<Required<Ref>> {
  const name = newName('recipe');
  await api.call('POST /namespaces/{namespace}/blueprints', { params: inLab, body: { name, spec: blueprintSpec() } });
  return { ...inLab, name };
}

export async function newClusterBlueprint({ api }: Lab): Promise<{ name: string }> {
  const name = newName('offer');
  await api.call('POST /cluster-blueprints', { body: { name, spec: blueprintSpec() } });
  return { name };
}

export const blueprint = memoize(newBlueprint);
export const clusterBlueprint = memoize(newClusterBlueprint);

/** A control plane whose blueprint has changed since it was made. */
export async function newOutdated(lab: Lab): Promise<{ params: Required<Ref>; revision: string }> {
  const source = await blueprint(lab);
  const params = await newControlPlane(lab, { blueprint: { kind: 'Blueprint', ...source } });
  await lab.api.call('PUT /namespaces/{namespace}/blueprints/{name}', {
    params: source,
    body: { spec: blueprintSpec() },
  });
  const lineage = await lab.api.call(`GET ${ONE}/blueprint`, { params });
  return { params, revision: lineage.blueprint?.update?.revision ?? '' };
}

export const outdated = memoize(newOutdated);

/** A finished move of one control plane to another tenant. */
export const move = memoize(async (lab: Lab): Promise<{ id: string }> => {
  const params = await newControlPlane(lab);
  const { id } = await lab.api.call(`POST ${ONE}/move`, { params, body: { namespace: SPARE } });
  await until('the move', async () => {
    const { phase, error } = await lab.api.call('GET /migrations/{id}', { params: { id } });
    if (error) throw new Error(`The move failed: ${JSON.stringify(error)}`);
    return phase !== 'Running';
  });
  return { id };
});

/** The Cookie header of a browser in which the admin has just signed in. */
export async function newLogin({ api, server }: Lab): Promise<Record<string, string>> {
  const { headers } = await api.send('POST /sign-in', { body: { token: server.tokens.admin ?? '' } });
  return { Cookie: headers.get('set-cookie')?.split(';')[0] ?? '', Origin: server.url };
}

/** What `planedeck login` would print. Nothing connects to the port in it. */
export function cliAddress({ server }: Lab): string {
  const { publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return `${new URL(server.url).port}.${publicKey.export({ format: 'jwk' }).n}`;
}

/** A tenant whose record has another UID than its namespace, as after a restore. */
export async function newUnlinked({ kube }: Lab): Promise<string> {
  const name = newName('restored');
  await kube.create(NAMESPACES, { metadata: { name } });
  await kube.create(CONFIG_MAPS, tenantRecord(name, { tree: new Tree([{ name, uid: randomUUID() }]) }));
  return name;
}
