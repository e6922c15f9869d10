import { CP } from '@/lib/contract/call';
import { AppError } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import type { SnapshotView } from '@/lib/snapshots/api';
import { describeItem } from '@/lib/snapshots/item';
import { listSome } from '@/lib/text';
import { call } from '../api/client';

const POLL_MS = 300;

/** Resolves only once a whole snapshot exists, so that a Destroy can follow. */
export async function takeLastSnapshot(
  params: Required<Ref>,
  onProgress: (snapshot: SnapshotView) => void,
): Promise<void> {
  const { id } = await call(`POST ${CP}/{name}/snapshots`, { params, body: { purpose: 'last' } });
  for (;;) {
    const snapshot = await call('GET /namespaces/{namespace}/snapshots/{id}', { params: { ...params, id } });
    if (snapshot.complete) return;
    if (snapshot.phase !== 'Running') {
      const fault = snapshot.error ?? `It lacks ${listSome(snapshot.skipped.map(describeItem))}.`;
      throw new AppError(
        'SnapshotFailed',
        `It was not deleted, since its last snapshot is not whole. ${fault} Try again, or delete it without one.`,
      );
    }
    onProgress(snapshot);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
