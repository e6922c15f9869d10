import { AppError } from '@/lib/errors';
import type { Lease } from '@/lib/kube/core';
import { keyOf, refOf, type Ref } from '@/lib/kube/object';
import { LEASES } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { recordMeta, recordsOf, type RecordFormat } from '@/lib/state';
import type { KubeClient } from '../kube/client';
import { createWithNamespace } from '../kube/create';
import { ignoring } from '../kube/errors';
import { microTime } from '../kube/lease';
import { sha256 } from '../process/hash';

const FORMAT: RecordFormat = { record: 'lock', version: '1' };
const SETTLED_ANNOTATION = 'planedeck.dev/settled';
/** Taken by the webhook, which never learns how the create ended. It does not keep its own holder out. */
const ADMITTED_ANNOTATION = 'planedeck.dev/admitted';

/** A create must have sent its last write by this long after it took its first lock. */
export const CREATE_DEADLINE_MS = 15_000;
const LOCK_SECONDS = 30;
/** Longer than a hung watch can go unnoticed, so that by then every replica's cache has the new control plane. */
const KEPT_MS = 120_000;

export interface Lock {
  /** The create happened. The lock stays a while, pointing at it, for replicas whose caches have not seen it yet. */
  settle(): Promise<unknown>;
  release(): Promise<unknown>;
}

const ageOf = ({ spec }: Lease): number => Date.now() - Date.parse(spec?.renewTime ?? '');

/** Locks a name, such as `hostname/dev.example.com`, for one create. Undefined if another has it. */
export async function takeLock(
  client: KubeClient,
  subject: string,
  holder: Ref,
  admitting = false,
): Promise<Lock | undefined> {
  const metadata = recordMeta(FORMAT, `lock-${sha256(subject).slice(0, 32)}`);
  if (admitting) metadata.annotations = { ...metadata.annotations, [ADMITTED_ANNOTATION]: 'true' };
  const spec = { holderIdentity: keyOf(holder), leaseDurationSeconds: LOCK_SECONDS, renewTime: microTime() };

  async function takeOver(): Promise<Lease | 'joined' | undefined> {
    const existing = await client.get(LEASES, metadata);
    if (!existing) return client.create(LEASES, { metadata, spec });
    const finished = existing.metadata.annotations?.[SETTLED_ANNOTATION] || ageOf(existing) > LOCK_SECONDS * 1000;
    const isOwn = !finished && existing.spec?.holderIdentity === spec.holderIdentity;
    if (isOwn && admitting && ageOf(existing) < CREATE_DEADLINE_MS) return 'joined';
    if (isOwn && !admitting && !existing.metadata.annotations?.[ADMITTED_ANNOTATION]) {
      throw new AppError(
        'Conflict',
        `Another create of "${holder.name}" is under way. If that failed, try again in ${LOCK_SECONDS} s.`,
        { field: 'name' },
      );
    }
    const stands = async (): Promise<unknown> => client.get(CONTROL_PLANES, refOf(existing.spec?.holderIdentity ?? ''));
    if (!isOwn && (!finished || (await stands()))) return undefined;
    return client.update(LEASES, {
      metadata: { ...metadata, resourceVersion: existing.metadata.resourceVersion },
      spec,
    });
  }

  const lease =
    (await createWithNamespace(client, LEASES, { metadata, spec }).catch(ignoring(409))) ??
    (await takeOver().catch(ignoring(404, 409)));
  if (!lease) return undefined;
  if (lease === 'joined') return { settle: async () => undefined, release: async () => undefined };
  const settled = { resourceVersion: lease.metadata.resourceVersion, annotations: { [SETTLED_ANNOTATION]: 'true' } };
  return {
    settle: () => client.patch(LEASES, metadata, { metadata: settled }),
    release: () => client.delete(LEASES, lease.metadata),
  };
}

export async function sweepLocks(client: KubeClient): Promise<void> {
  const { items } = await client.list(LEASES, recordsOf(FORMAT));
  for (const lease of items)
    if (ageOf(lease) > KEPT_MS) await client.delete(LEASES, lease.metadata).catch(ignoring(409));
}
