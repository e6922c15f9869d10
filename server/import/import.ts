import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { z } from 'zod';
import { AppError, clientGone, isAppError } from '@/lib/errors';
import { isEmpty } from '@/lib/fleet/query';
import { groupBy } from '@/lib/group-by';
import type { importQuery, ImportReply, ImportResult, Manifest } from '@/lib/import/api';
import { copyInto, prepare, type Prepared } from '@/lib/import/prepare';
import { lineOf } from '@/lib/import/read';
import { keyOf, type Ref } from '@/lib/kube/object';
import type { Effect } from '@/lib/plan/api';
import { confirmPlan, planOf } from '@/lib/plan/plan';
import { describeDenial, permission } from '@/lib/rbac/permissions';
import { BLUEPRINTS, CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { Context, WriteContext } from '../cluster/cluster';
import { toAppError } from '../kube/app-error';
import { isOutage } from '../kube/errors';
import { isLargeFile, readManifestsInWorker } from './read-in-worker';
import { ImportRun } from './run';

type Query = z.infer<typeof importQuery>;
type Options = Query & { platformAdmin: boolean };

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

const OVERTAKEN =
  'Something changed while the file was being applied, and this object would now do more than the plan showed. It was not written. Check the file again.';

/** A large file's objects stay in memory while it runs, so the process takes only a few such files at once. */
const largeImports = pLimit(2);

/** One object's refusal does not stop the others. If the client hangs up, it stops after the object that it is at. */
export async function importManifests(
  { cluster, actor, signal }: Context,
  bytes: Uint8Array,
  query: Query,
): Promise<ImportReply> {
  const opened = await cluster.openList(actor, { named: query.namespace, trial: true });
  const platformAdmin = await actor.isPlatformAdmin();
  // Parsing is costly, and every service account in the cluster can sign in.
  if (isEmpty(opened.visibility) && !platformAdmin)
    throw new AppError('Forbidden', describeDenial(permission('list', CONTROL_PLANES, query)));
  if (cluster.writeRefusal) throw cluster.writeRefusal;

  const work = async (): Promise<ImportReply> =>
    importAll({ ...opened, signal }, await readManifestsInWorker(bytes, { signal }), { ...query, platformAdmin });
  return isLargeFile(bytes) ? largeImports(work) : work();
}

/** An object of the file that has been read, and is ready to be judged. */
interface Item {
  manifest: Manifest;
  prepared: Prepared;
}

interface ReadFile {
  /** In the order of writing. */
  items: Item[];
  /** The objects that were refused before the cluster was asked about them. */
  refusals: Map<Manifest, ImportResult>;
  /** Those among them that other objects may not count on. */
  missing: Set<string>;
}

/** What became of each object, and what each one that passed does. */
type Pass = Map<Manifest, { result: ImportResult; effects: Effect[] }>;

const idOf = (kind: string, ref: Ref): string => `${kind} ${keyOf(ref)}`;
const effectsIn = (pass: Pass): Effect[] => [...pass.values()].flatMap(({ effects }) => effects);

async function importAll(opened: WriteContext, manifests: Manifest[], options: Options): Promise<ImportReply> {
  const { dryRun = false, confirm } = options;
  const file = await prepareAll(opened, manifests, options);
  // The whole file is checked again before its first write, so that a plan which has grown changes nothing.
  const checked =
    dryRun || confirm !== undefined ? await takeAll(opened, file, { ...options, dryRun: true }) : undefined;
  const plan = checked && confirmPlan(effectsIn(checked), options);
  const pass = dryRun && checked ? checked : await takeAll(opened, file, options, checked);

  const items = manifests.flatMap((manifest) => pass.get(manifest)?.result ?? file.refusals.get(manifest) ?? []);
  const turnsToDestroy = items.reduce((sum, item) => sum + (item.turnsToDestroy ?? 0), 0);
  return { dryRun, items, turnsToDestroy, plan: dryRun && plan ? plan : planOf(effectsIn(pass)) };
}

async function prepareAll(opened: WriteContext, manifests: Manifest[], query: Query): Promise<ReadFile> {
  const mapper = await opened.servedTypes();
  const blueprints = new Set(
    manifests.filter(({ content }) => content.kind === BLUEPRINTS.kind).map((each) => labelOf(each).name),
  );
  const [queue, refusals, missing] = [new Map<string, Item>(), new Map<Manifest, ImportResult>(), new Set<string>()];
  for (const manifest of manifests) {
    await setImmediate();
    if (opened.signal?.aborted) throw clientGone();
    try {
      const prepared = placed(prepare(manifest.content, mapper, query.namespace), query, blueprints);
      const id = idOf(prepared.subject.kind, prepared.subject.object.metadata);
      const twin = queue.get(id)?.manifest;
      const error = twin && new AppError('Invalid', `It is already on line ${lineOf(twin)}.`, { field: 'name' });
      if (error) refusals.set(manifest, refused(manifest, error));
      else queue.set(id, { manifest, prepared: { ...prepared, unstated: manifest.unstated } });
    } catch (error) {
      const result = refused(manifest, error);
      const namespace = (query.copy ? undefined : namespaceIn(manifest)) ?? query.namespace;
      refusals.set(manifest, result);
      missing.add(idOf(result.kind, { namespace, name: result.name }));
    }
  }
  return { items: [...queue.values()].sort((a, b) => a.prepared.rank - b.prepared.rank), refusals, missing };
}

/** After a check, each object may do only what that found, and one that it refused stays refused. */
async function takeAll(opened: WriteContext, file: ReadFile, options: Options, checked?: Pass): Promise<Pass> {
  const { cluster, fleet, signal } = opened;
  const missing = new Set(file.missing);
  const controlPlanes = file.items.flatMap(({ prepared: { subject } }) =>
    subject.kind === 'ControlPlane' ? subject.object : [],
  );
  const arriving = controlPlanes.filter(({ metadata }) => !fleet.controlPlanes.get(metadata));
  const added = groupBy(arriving, ({ metadata }) => metadata.namespace);
  const run = new ImportRun(opened, {
    ...options,
    known: { shared: Object.values(cluster.sharedUrls), origins: cluster.config.allowOrigin ?? [] },
    controlPlanes: controlPlanes.filter(({ spec }) => !spec.virtual?.clusterPath),
    addedTo: (namespace) => added.get(namespace)?.length ?? 0,
    wasRefused: (kind, ref) => missing.has(idOf(kind, ref)),
  });

  const pass: Pass = new Map();
  let stopped: AppError | undefined;
  for (const { manifest, prepared } of file.items) {
    if (signal?.aborted) throw clientGone();
    const { kind, object } = prepared.subject;
    const { namespace } = object.metadata;
    const refuse = (result: ImportResult): void => {
      pass.set(manifest, { result: { ...result, namespace }, effects: [] });
      missing.add(idOf(kind, object.metadata));
    };
    const earlier = checked?.get(manifest);
    if (earlier?.result.error) {
      refuse(earlier.result);
      continue;
    }
    try {
      if (stopped) throw stopped;
      const { effects = [], ...outcome } = await run.take(prepared, earlier && planOf(earlier.effects).confirmation);
      const notes = [...(manifest.notes ?? []), ...prepared.notes, ...outcome.notes];
      pass.set(manifest, { result: { ...labelOf(manifest), namespace, ...outcome, notes }, effects });
    } catch (error) {
      // Each of the rest would wait out a timeout of its own.
      if (isOutage(error))
        stopped = new AppError('Unavailable', 'It was not tried, since the API server stopped answering.');
      refuse(refused(manifest, isAppError(error, 'PlanChanged') ? new AppError('PlanChanged', OVERTAKEN) : error));
    }
  }
  return pass;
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
  const { kind, metadata } = manifest.content as { kind?: unknown; metadata?: { name?: unknown } };
  const text = (value: unknown): string => (typeof value === 'string' ? value.slice(0, 253) : '');
  return { line: lineOf(manifest), kind: text(kind), name: text(metadata?.name) };
}

function refused(manifest: Manifest, cause: unknown): ImportResult {
  const { code, message, details } = toAppError(cause);
  const named = details.field ?? (code === 'UnknownType' ? 'kind' : undefined);
  const field = named && Object.hasOwn(MANIFEST_FIELDS, named) ? MANIFEST_FIELDS[named] : named;
  const error = { code, message, ...details, field, line: lineOf(manifest, field) };
  return { ...labelOf(manifest), outcome: 'refused', notes: [], error };
}
