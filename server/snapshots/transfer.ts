import type { StreamedDownload } from '@/lib/contract/call';
import { AppError, clientGone } from '@/lib/errors';
import { plural } from '@/lib/numbers';
import { kubeconfigPermission } from '@/lib/rbac/permissions';
import type { SnapshotView } from '@/lib/snapshots/api';
import { newJournal, phaseOf, type SnapshotJournal } from '@/lib/snapshots/journal';
import { UPLOADING, uploadObstacle, UPLOADS, uploadsPath } from '@/lib/snapshots/uploads';
import { snapshotView } from '@/lib/snapshots/views';
import type { Context } from '../cluster/cluster';
import { untilAborted, type Bytes } from '../process/bytes';
import { fileKey } from './file';
import { openSnapshot } from './find';
import type { Snapshots } from './snapshots';
import { cleanedLines } from './untrusted';

/** A dry run checks all that could refuse the download, and gives no bytes. */
export async function downloadSnapshot(
  context: Context,
  place: { namespace: string; id: string },
  { dryRun }: { dryRun?: boolean } = {},
): Promise<StreamedDownload> {
  const { opened, snapshot, home } = await openSnapshot(context, place, { now: true });
  const { id, file } = snapshot;
  if (phaseOf(snapshot) === 'Running')
    throw new AppError('Conflict', `The snapshot ${id} is still being taken. Try again when it has ended.`);
  if (!file || phaseOf(snapshot) === 'Failed')
    throw new AppError('Conflict', `The snapshot ${id} failed, so it holds nothing. Choose another.`);
  if (snapshot.withoutCredentials)
    throw new AppError(
      'Conflict',
      `The snapshot ${id} may hold another tenant's credentials, which a clone leaves out. Clone it, and download a snapshot of the clone.`,
    );
  const archive = await opened.services.snapshots.archive();
  // Anyone who can write to the store could have put another tenant's file there, so no byte leaves before this.
  await archive.verify(fileKey(snapshot), file, context.signal).catch((error: unknown) => {
    throw context.signal?.aborted ? clientGone() : error;
  });
  const fileName = `${id}.jsonl.gz`;
  if (dryRun) return { fileName, length: 0, bytes: [] };

  const content = await archive.open(fileKey(snapshot), file);
  const action = `downloaded the snapshot ${id}`;
  context.actor.record({ namespace: home.namespace, controlPlane: home.name || undefined, action });
  return { fileName, ...content };
}

export async function uploadSnapshot(
  { cluster, actor, signal }: Context,
  { namespace }: { namespace: string },
  file: Bytes,
): Promise<SnapshotView> {
  const { services, fleet } = await cluster.open(actor, kubeconfigPermission({ namespace }), { write: true });
  const { snapshots } = services;
  snapshots.requireOn();
  const holder = fleet.claims.holderFor({ namespace, name: '' });
  if (!holder.namespaceUid) throw new AppError('NotFound', `There is no namespace ${namespace}.`);

  const place = { clusterPath: uploadsPath(holder.namespaceUid), holder };
  const begun: SnapshotJournal = {
    ...newJournal(place, actor.identity.username),
    purpose: 'uploaded',
    phase: UPLOADING,
  };
  await snapshots.ask(begun, () => void requireTurn(snapshots, begun));

  const snapshot = structuredClone(begun);
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(tooSlow()), UPLOADS.minutes * 60_000);
  const hangUp = (): void => stop.abort(clientGone());
  if (signal?.aborted) hangUp();
  signal?.addEventListener('abort', hangUp);
  try {
    // The cache now has this record, and so every one that another replica wrote before it.
    requireTurn(snapshots, begun);
    const lines = cleanedLines(untilAborted(stop.signal, file), snapshot, stop.signal);
    const archive = await snapshots.archive();
    snapshot.file = await snapshots.limits.metered(snapshot, (onBytes) =>
      archive.write(fileKey(snapshot), lines, onBytes),
    );
    stop.signal.throwIfAborted();
    Object.assign(snapshot, { phase: 'Succeeded', standing: 'after', finishedAt: new Date().toISOString() });
    await snapshots.change(begun, snapshot);
  } catch (error) {
    // A write that failed has left no file. If this fails too, the leader removes both within minutes.
    await (snapshot.file ? snapshots.remove(snapshot) : snapshots.records.remove(snapshot.id)).catch(() => undefined);
    throw error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', hangUp);
  }
  actor.record({
    namespace,
    action: `uploaded the snapshot ${snapshot.id}, with ${plural(snapshot.objects, 'object')}`,
  });
  return snapshotView(snapshot, holder, fleet);
}

const tooSlow = (): AppError =>
  new AppError(
    'TooLarge',
    `An upload has ${UPLOADS.minutes} minutes, and this one took longer. Send the file gzipped, or over a faster connection.`,
  );

function requireTurn(snapshots: Snapshots, { id, holder }: SnapshotJournal): void {
  const others = snapshots.uploadsIn(holder.namespaceUid).filter((each) => each.id !== id);
  const obstacle = uploadObstacle(others, Date.now());
  if (obstacle === 'full')
    throw new AppError(
      'Conflict',
      `${holder.namespace} can have ${UPLOADS.count} uploaded snapshots. Delete one first.`,
    );
  if (obstacle === 'busy')
    throw new AppError(
      'TooManyRequests',
      `Another upload to ${holder.namespace} is under way. Try again when it has ended, in ${UPLOADS.minutes + 1} minutes at most.`,
      { retryAfter: 10 },
    );
}
