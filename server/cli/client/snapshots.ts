import { CP } from '@/lib/contract/call';
import { AppError } from '@/lib/errors';
import { keyOf, type Ref } from '@/lib/kube/object';
import { count, plural } from '@/lib/numbers';
import { controlPlanePage } from '@/lib/paths';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import type { JobView, RestoreView, SnapshotView } from '@/lib/snapshots/api';
import type { Chosen } from '@/lib/snapshots/selection';
import {
  describeCounts,
  describeProgress,
  describeShortfall,
  isUnderWay,
  outcomeWord,
  PURPOSE_NAMES,
} from '@/lib/snapshots/words';
import { describeItem, partsOf } from '@/lib/snapshots/item';
import { shellWord } from '@/lib/text';
import { applyPlan, note, print, showPlan, table } from '../output';
import { locate, type ClientOptions, type Connection } from './connection';
import { poll, type Waiting } from './poll';
import { onThisServer } from './servers';

type Place = Required<Ref>;

interface RestoreOptions extends ClientOptions, Waiting {
  prune?: boolean;
  withoutUndo?: boolean;
  only?: Chosen;
  dryRun?: boolean;
  yes?: boolean;
}

export async function snapshot(name: string, options: ClientOptions & Waiting): Promise<void> {
  const [connection, params] = await locate(name, options);
  const { id } = await connection.call(`POST ${CP}/{name}/snapshots`, { params, body: {} });
  if (options.wait === false) return print(options.output, { id }, `The snapshot ${id} is being taken.`);
  const taken = await awaitSnapshot(connection, params, id, options.timeout);
  const advice = `To restore it: planedeck restore ${name} ${id} -n ${params.namespace}${onThisServer()}`;
  if (taken.phase === 'Succeeded')
    print(options.output, taken, `The snapshot ${id} holds ${plural(taken.objects, 'object')}. ${advice}`);
  requireComplete(taken, `The snapshot ${id}`);
}

export async function listSnapshots(name: string, options: ClientOptions & { destroyed?: boolean }): Promise<void> {
  const [connection, params] = await locate(name, options);
  const { items, off, waiting } = await connection.call('GET /namespaces/{namespace}/snapshots', {
    params,
    query: { controlPlane: name, destroyed: options.destroyed },
  });
  if (off) note(off);
  if (waiting) note(waiting);
  if (items.length === 0 && !options.output) return note(`There are no snapshots of ${keyOf(params)}.`);
  const rows = items.map((each) => [
    each.id,
    outcomeWord(each),
    String(each.objects),
    each.createdAt,
    PURPOSE_NAMES[each.purpose],
    each.user,
    each.keptUntil ?? '',
  ]);
  const heading = [
    'ID',
    'STATE',
    'OBJECTS',
    'TAKEN',
    'WHY',
    'USER',
    items.some((each) => each.keptUntil) ? 'KEPT UNTIL' : '',
  ];
  print(options.output, { items }, table([heading, ...rows]));
}

export async function deleteSnapshot(
  name: string,
  id: string,
  options: ClientOptions & { yes?: boolean },
): Promise<void> {
  const [connection, { namespace }] = await locate(name, options);
  const send = (query: PlanQuery): Promise<Planned<SnapshotView>> =>
    connection.call('DELETE /namespaces/{namespace}/snapshots/{id}', { params: { namespace, id }, query });
  const { plan, controlPlane } = await send({ dryRun: true });
  if (!controlPlane)
    throw new AppError(
      'Conflict',
      `${id} is an upload. Nothing was deleted. Use "planedeck delete-upload ${id}${onThisServer()}".`,
    );
  if (controlPlane !== name)
    throw new AppError('Conflict', `${id} is a snapshot of ${controlPlane}, not of ${name}. Nothing was deleted.`);
  const asking = { question: `Delete the snapshot ${id}?`, yes: options.yes, isExplicit: true };
  const deleted = await applyPlan(plan, asking, (confirm) => send({ confirm }));
  print(options.output, deleted, `The snapshot ${id} was deleted.`);
  if (deleted.remains) note(deleted.remains);
}

export async function restore(name: string, snapshotId: string, options: RestoreOptions): Promise<void> {
  const { prune, withoutUndo, only, output, timeout } = options;
  const [connection, params] = await locate(name, options);
  const start = (query: PlanQuery): Promise<{ id: string }> =>
    connection.call(`POST ${CP}/{name}/restores`, {
      params,
      query,
      body: { snapshot: snapshotId, prune, withoutUndo, ...only },
    });

  const { items } = await connection.call('GET /namespaces/{namespace}/snapshots', { params });
  const origin = items.find(({ id }) => id === snapshotId)?.controlPlane ?? 'a control plane in another tenant';
  // An id does not show which control plane it belongs to, so it is easy to give the wrong one.
  const slip =
    origin === name
      ? ''
      : `${snapshotId} is ${origin ? `a snapshot of ${origin}, not` : 'an upload, not a snapshot'} of ${name}.`;

  /** It resolves to the job once that has ended, or with `--no-wait` once it has checked the plan that was confirmed. */
  async function run(confirm?: string): Promise<RestoreView | { id: string }> {
    const { id } = await start({ confirm });
    if (options.wait === false && !confirm) return { id };
    const job = await awaitRestore(connection, params, id, timeout, { untilPlanned: options.wait === false });
    if (job.planChanged) throw new AppError('PlanChanged', job.error ?? '', { plan: job.plan });
    if (!confirm && job.plan && isUnderWay(job)) showPlan(job.plan);
    return job.phase === 'Running' ? { id } : job;
  }

  let restored: RestoreView | { id: string };
  if (options.dryRun || (!options.yes && (process.stdin.isTTY || slip))) {
    // This comes first, since it refuses an id that is no snapshot at all.
    const preview = await awaitRestore(connection, params, (await start({ dryRun: true })).id, timeout);
    if (preview.phase === 'Failed' || !preview.plan) return requireComplete(preview, 'The preview');
    const words = [...changeLines(preview), `If you restore it: ${describeCounts(preview.counts)}.`].join('\n');
    if (options.dryRun) print(output, preview, words);
    else note(words);
    remarkOn(preview);
    if (options.dryRun) {
      showPlan(preview.plan);
      return slip ? note(slip) : undefined;
    }
    const undoing = withoutUndo ? 'This cannot be undone.' : 'A snapshot is taken first, so this can be undone.';
    const question = `${slip} Restore ${keyOf(params)}? ${undoing}`.trim();
    restored = await applyPlan(preview.plan, { question }, run);
  } else {
    // Nobody would read a preview, and a busy control plane changes between a preview and its restore.
    restored = await run();
    if (slip) note(slip);
  }
  if (!('phase' in restored)) return print(output, restored, `The restore ${restored.id} has begun.`);
  if (restored.undoFailed && process.stdin.isTTY && !options.yes) {
    note(`The restore failed. ${restored.error} You can go on without an undo.`);
    return restore(name, snapshotId, { ...options, withoutUndo: true });
  }
  const scope = partsOf(restored.chosen)
    .map((part) => ` --only ${shellWord(part)}`)
    .join('');
  const undo =
    restored.undo &&
    `To undo it: planedeck restore ${name} ${restored.undo} -n ${params.namespace} --prune${scope}${onThisServer()}`;
  if (undo) print(output, restored, `${describeCounts(restored.counts)}. ${undo}`);
  else if (isUnderWay(restored)) print(output, restored, `${describeCounts(restored.counts)}. It cannot be undone.`);
  const advice = restored.undoFailed ? ' To restore anyway, with no way back, pass --without-undo.' : '';
  requireComplete(restored, 'The restore', advice);
}

interface CloneOptions {
  onAsked?(id: string): void;
  /** Completes "To copy what it does hold," for a partial snapshot. */
  wayOn?(id: string): string;
}

/** Resolves to the id of a whole snapshot of the source as it is now. */
export async function snapshotForClone(
  connection: Connection,
  source: Place,
  timeout: number,
  { onAsked, wayOn = (id) => `pass --from-snapshot ${id} in place of --from` }: CloneOptions = {},
): Promise<string> {
  const { id } = await connection.call(`POST ${CP}/{name}/snapshots`, { params: source, body: { purpose: 'clone' } });
  onAsked?.(id);
  const taken = await awaitSnapshot(connection, source, id, timeout);
  const advice = taken.phase === 'Succeeded' ? ` To copy what it does hold, ${wayOn(id)}.` : '';
  requireComplete(taken, `Nothing was created. The snapshot of ${keyOf(source)}`, advice);
  return id;
}

export async function awaitClone(connection: Connection, params: Place, timeout: number): Promise<void> {
  const { items } = await connection.call(`GET ${CP}/{name}/restores`, { params });
  const [latest] = items;
  if (!latest) return;
  const filled = await awaitRestore(connection, params, latest.id, timeout);
  requireComplete(filled, `${keyOf(params)} exists, but copying into it`, ` See ${pageOf(connection, params)}`);
}

function awaitSnapshot(connection: Connection, place: Place, id: string, timeout: number): Promise<SnapshotView> {
  const look = (): Promise<SnapshotView> =>
    connection.call('GET /namespaces/{namespace}/snapshots/{id}', { params: { ...place, id } });
  const page = pageOf(connection, place);
  return poll<SnapshotView>({ subject: `the snapshot ${id}`, goal: 'done', timeout, page, look, stateOf: progressOf });
}

function awaitRestore(
  connection: Connection,
  place: Place,
  id: string,
  timeout: number,
  { untilPlanned = false } = {},
): Promise<RestoreView> {
  const look = (): Promise<RestoreView> =>
    connection.call(`GET ${CP}/{name}/restores/{id}`, { params: { ...place, id } });
  const stateOf = (job: RestoreView): string | undefined =>
    untilPlanned && isUnderWay(job) ? undefined : progressOf(job);
  return poll({ subject: `the restore ${id}`, goal: 'done', timeout, page: pageOf(connection, place), look, stateOf });
}

const pageOf = ({ server }: Connection, place: Place): string => `${server}${controlPlanePage(place)}/snapshots`;
const progressOf = (job: JobView): string | undefined =>
  job.phase === 'Running' ? `${describeProgress(job)}.` : undefined;

function changeLines({ changes, counts: { create, change, remove } }: RestoreView): string[] {
  const unlisted = create + change + remove - changes.length;
  return [
    ...changes.map((each) => `${each.action.padEnd(8)}${describeItem(each)}`),
    ...(unlisted > 0 ? [`and ${count(unlisted)} more`] : []),
  ];
}

function remarkOn(job: JobView): void {
  for (const line of job.notes) note(line);
  // What a snapshot leaves out is the same every time.
  if ('counts' in job)
    for (const { examples, count: all, reason } of job.leftOut)
      note(`${examples.join(', ')}${all > examples.length ? ' and others' : ''}: ${reason}`);
  for (const item of job.skipped)
    note(`${item.differs ? 'Difference in' : 'Skipped'} ${describeItem(item)}: ${item.reason}`);
}

/** A script must not take a partial result for a whole one. */
function requireComplete(job: JobView, subject: string, advice = ''): void {
  remarkOn(job);
  if (job.complete) return;
  const how = job.phase === 'Failed' ? `failed. ${job.error}` : `is partial: ${describeShortfall(job)}.`;
  throw new AppError('SnapshotFailed', `${subject} ${how}${advice}`);
}
