import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { z } from 'zod';
import { AppError, clientGone } from '@/lib/errors';
import { isEmpty } from '@/lib/fleet/query';
import type { importQuery, ImportReply, ImportResult, Manifest } from '@/lib/import/api';
import { copyInto } from '@/lib/import/copy';
import { prepare, type Prepared } from '@/lib/import/prepare';
import { lineOf } from '@/lib/import/read';
import { keyOf, type Ref } from '@/lib/kube/object';
import { describeDenial, permission } from '@/lib/rbac/permissions';
import { BLUEPRINTS, CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { Context, Opened } from '../cluster/cluster';
import { toAppError } from '../kube/app-error';
import { isOutage } from '../kube/errors';
import { isLargeFile, readManifestsInWorker } from './read-in-worker';
import { ImportRun } from './run';

type Query = z.infer<typeof importQuery>;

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

/** A large file's objects stay in memory while it runs, so the process takes only a few such files at once. */
const largeImports = pLimit(2);

/** One object's refusal does not stop the others. If the client hangs up, it stops after the object that it is at. */
export async function importManifests(
  { cluster, actor, signal }: Context,
  bytes: Uint8Array,
  query: Query,
): Promise<ImportReply> {
  const opened = await cluster.openList(actor, { named: query.namespace });
  const platformAdmin = await actor.isPlatformAdmin();
  // Parsing is costly, and every service account in the cluster can sign in.
  if (isEmpty(opened.visibility) && !platformAdmin)
    throw new AppError('Forbidden', describeDenial(permission('list', CONTROL_PLANES, query)));
  if (cluster.writeRefusal) throw cluster.writeRefusal;

  const work = async (): Promise<ImportReply> =>
    importAll({ ...opened, signal }, await readManifestsInWorker(bytes, { signal }), query, platformAdmin);
  return isLargeFile(bytes) ? largeImports(work) : work();
}

async function importAll(
  opened: Opened,
  manifests: Manifest[],
  query: Query,
  platformAdmin: boolean,
): Promise<ImportReply> {
  const { cluster, signal } = opened;
  const { dryRun = false, confirmDestroy = 0, copy } = query;
  const mapper = await opened.servedTypes();

  const results = new Map<Manifest, ImportResult>();
  const refusals = new Set<string>();
  const idOf = (kind: string, ref: Ref): string => `${kind} ${keyOf(ref)}`;
  function refuse(manifest: Manifest, error: unknown, namespace?: string): void {
    const result = { ...refused(manifest, error), namespace };
    results.set(manifest, result);
    const home = namespace ?? (copy ? undefined : namespaceIn(manifest)) ?? query.namespace;
    refusals.add(idOf(result.kind, { namespace: home, name: result.name }));
  }

  const blueprints = new Set(
    manifests.filter(({ content }) => content.kind === BLUEPRINTS.kind).map((each) => labelOf(each).name),
  );
  const queue = new Map<string, { manifest: Manifest; prepared: Prepared }>();
  for (const manifest of manifests) {
    await setImmediate();
    if (signal?.aborted) throw clientGone();
    try {
      const prepared = placed(prepare(manifest.content, mapper, query.namespace), query, blueprints);
      const id = idOf(prepared.subject.kind, prepared.subject.object.metadata);
      const twin = queue.get(id)?.manifest;
      if (twin)
        results.set(
          manifest,
          refused(manifest, new AppError('Invalid', `It is already on line ${lineOf(twin)}.`, { field: 'name' })),
        );
      else queue.set(id, { manifest, prepared });
    } catch (error) {
      refuse(manifest, error);
    }
  }

  const ordered = [...queue.values()].sort((a, b) => a.prepared.rank - b.prepared.rank);
  const controlPlanes = ordered.flatMap(({ prepared: { subject } }) =>
    subject.kind === 'ControlPlane' && !subject.object.spec.virtual?.clusterPath ? subject.object : [],
  );
  const known = { shared: Object.values(cluster.sharedUrls), origins: cluster.config.allowOrigin ?? [] };
  const wasRefused = (kind: string, ref: Ref): boolean => refusals.has(idOf(kind, ref));
  const run = new ImportRun(opened, { dryRun, confirmDestroy, copy, platformAdmin, known, controlPlanes, wasRefused });
  let stopped: AppError | undefined;
  for (const { manifest, prepared } of ordered) {
    if (signal?.aborted) throw clientGone();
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
      refuse(manifest, error, namespace);
    }
  }

  const items = manifests.flatMap((manifest) => results.get(manifest) ?? []);
  return { dryRun, items, turnsToDestroy: items.reduce((sum, item) => sum + (item.turnsToDestroy ?? 0), 0) };
}

function placed(prepared: Prepared, { namespace, copy }: Query, blueprints: Set<string>): Prepared {
  if (namespace && copy) return copyInto(namespace, prepared, ({ name }) => blueprints.has(name));
  const named = prepared.subject.object.metadata.namespace;
  if (!namespace || !named || named === namespace) return prepared;
  const note = `It names the namespace ${named}, so that is where this applies. To have it in ${namespace}, import it as a copy.`;
  return { ...prepared, notes: [...prepared.notes, note] };
}

function namespaceIn({ content }: Manifest): string | undefined {
  const { namespace } = (content.metadata ?? {}) as { namespace?: unknown };
  return (typeof namespace === 'string' && namespace) || undefined;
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
