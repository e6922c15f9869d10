import { setImmediate } from 'node:timers/promises';
import type { z } from 'zod';
import { AppError } from '@/lib/errors';
import { isEmpty } from '@/lib/fleet/query';
import type { importQuery, ImportReply, ImportResult } from '@/lib/import/api';
import { prepare, type Prepared } from '@/lib/import/prepare';
import { lineOf, type Manifest } from '@/lib/import/read';
import { idOf } from '@/lib/migration/layout';
import { describeDenial, permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { Context } from '../cluster/cluster';
import { toAppError } from '../kube/app-error';
import { isOutage } from '../kube/errors';
import { readManifestsInWorker } from './read-in-worker';
import { ImportRun } from './run';

/** The guards name a request's fields. These are where a manifest has them. */
const MANIFEST_FIELDS: Record<string, string> = {
  name: 'metadata.name',
  namespace: 'metadata.namespace',
  className: 'spec.classRef.name',
  clusterPath: 'spec.virtual.clusterPath',
  deletionPolicy: 'spec.deletionPolicy',
  endpointRef: 'spec.endpointRef',
  kubeconfigSecretRef: 'spec.kubeconfigSecretRef',
  gateway: 'spec.gateway',
  modesAllowed: 'spec.modesAllowed',
};

/** One object's refusal does not stop the others. */
export async function importManifests(
  { cluster, actor }: Context,
  bytes: Uint8Array,
  query: z.infer<typeof importQuery>,
): Promise<ImportReply> {
  const { dryRun = false, confirmDestroy = 0 } = query;
  const opened = await cluster.openList(actor, { named: query.namespace });
  const platformAdmin = await actor.isPlatformAdmin();
  // Parsing is costly, and every service account in the cluster can sign in.
  if (isEmpty(opened.visibility) && !platformAdmin)
    throw new AppError('Forbidden', describeDenial(permission('list', CONTROL_PLANES, query)));
  if (cluster.writeRefusal) throw cluster.writeRefusal;

  const manifests = await readManifestsInWorker(bytes);
  const mapper = await opened.servedTypes();
  const results = new Map<Manifest, ImportResult>();
  const queue = new Map<string, { manifest: Manifest; prepared: Prepared }>();
  for (const manifest of manifests) {
    await setImmediate();
    try {
      const prepared = prepare(manifest.content, mapper, query.namespace);
      const id = idOf(prepared.subject.object);
      const twin = queue.get(id)?.manifest;
      if (twin) throw new AppError('Invalid', `It is already on line ${lineOf(twin)}.`, { field: 'name' });
      queue.set(id, { manifest, prepared });
    } catch (error) {
      results.set(manifest, refused(manifest, error));
    }
  }

  const ordered = [...queue.values()].sort((a, b) => a.prepared.rank - b.prepared.rank);
  const controlPlanes = ordered.flatMap(({ prepared: { subject } }) =>
    subject.kind === 'ControlPlane' ? subject.object : [],
  );
  const known = { shared: Object.values(cluster.sharedUrls), origins: cluster.config.allowOrigin ?? [] };
  const run = new ImportRun(opened, { dryRun, confirmDestroy, platformAdmin, known, controlPlanes });
  let stopped: AppError | undefined;
  for (const { manifest, prepared } of ordered) {
    const { namespace } = prepared.subject.object.metadata;
    try {
      if (stopped) throw stopped;
      const outcome = await run.take(prepared);
      results.set(manifest, {
        ...labelOf(manifest),
        namespace,
        ...outcome,
        notes: [...prepared.notes, ...outcome.notes],
      });
    } catch (error) {
      // Each of the rest would wait out a timeout of its own.
      if (isOutage(error))
        stopped = new AppError('Unavailable', 'It was not tried, since the API server stopped answering.');
      results.set(manifest, { ...refused(manifest, error), namespace });
    }
  }

  const items = manifests.flatMap((manifest) => results.get(manifest) ?? []);
  return { dryRun, items, turnsToDestroy: items.reduce((sum, item) => sum + (item.turnsToDestroy ?? 0), 0) };
}

function labelOf(manifest: Manifest): Pick<ImportResult, 'line' | 'kind' | 'name'> {
  const { content } = manifest;
  const text = (value: unknown): string => (typeof value === 'string' ? value.slice(0, 253) : '');
  return {
    line: lineOf(manifest),
    kind: text(content.kind),
    name: text((content.metadata as { name?: unknown } | undefined)?.name),
  };
}

function refused(manifest: Manifest, cause: unknown): ImportResult {
  const { code, message, details } = toAppError(cause);
  const error = { code, message, ...details };
  const named = error.field ?? (error.code === 'UnknownType' ? 'kind' : undefined);
  const field = named && Object.hasOwn(MANIFEST_FIELDS, named) ? MANIFEST_FIELDS[named] : named;
  return {
    ...labelOf(manifest),
    outcome: 'refused',
    notes: [],
    error: { ...error, field, line: lineOf(manifest, field) },
  };
}
