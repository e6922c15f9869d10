import { groupBy } from '@/lib/group-by';
import { NAMESPACES } from '@/lib/kube/resources';
import * as meter from '@/lib/meter/record';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { applyChanges, type Change } from '@/lib/usage/changes';
import { DAY, USAGE_DAYS } from '@/lib/usage/days';
import { CLOCK_FORMAT, SHARD_FORMAT, shardOf } from '@/lib/usage/record';
import { Records } from '@/server/cluster/records';
import type { KubeClient } from '@/server/kube/client';
import { mapAtOnce } from '@/server/process/timing';
import { nowInSeconds } from '@/server/usage/history';
import { PER_NAMESPACE, refAt } from './load';

/** Each tenant's history also has these, which no longer exist. */
export const DELETED = ['pr-1', 'pr-2'];
const TYPES = ['configmaps', 'secrets', 'namespaces', 'serviceaccounts', 'services', 'widgets.example.com'];

const scattered = (seed: number, most: number): number => 1 + ((Math.imul(seed + 1, 2_654_435_761) >>> 0) % most);

export async function storeHistory(admin: KubeClient, size: number): Promise<void> {
  const now = nowInSeconds();
  const since = now - USAGE_DAYS * DAY;
  const { items } = await admin.list(NAMESPACES, { metadataOnly: true });
  const uids = new Map(items.map(({ metadata }) => [metadata.name, metadata.uid ?? '']));
  const subjects = Array.from({ length: size }, (_, index) => refAt(index)).flatMap((ref, index) =>
    [ref.name, ...(index % PER_NAMESPACE === 0 ? DELETED : [])].map((name) => ({ ...ref, name, index })),
  );
  const historyOf = ({ namespace, name, index }: (typeof subjects)[number]): Change[] => {
    const subject = { namespace, uid: uids.get(namespace) ?? '', name };
    const days = Array.from({ length: USAGE_DAYS }, (_, age): Change[] => {
      const [at, seed] = [now - age * DAY, index * USAGE_DAYS + age];
      return [
        { ...subject, kind: 'counted', at, requests: scattered(seed, 50_000), errors: scattered(seed, 200) },
        { ...subject, kind: 'measured', at, objects: scattered(seed, 5_000), bytes: scattered(seed, 5e7) },
      ];
    }).flat();
    return [
      ...days,
      DELETED.includes(name)
        ? { ...subject, kind: 'ended', from: since, to: now - 60 }
        : { ...subject, kind: 'began', from: now },
    ];
  };
  const shards = new Records(admin, SHARD_FORMAT);
  await mapAtOnce(4, [...groupBy(subjects, ({ namespace, name }) => shardOf(namespace, name))], ([id, own]) =>
    shards.create(id, applyChanges([], own.flatMap(historyOf), now)),
  );
  await new Records(admin, CLOCK_FORMAT).create('', { since, seenAt: now });
}

export async function storeMeasurements(admin: KubeClient): Promise<void> {
  const { items } = await admin.list<ControlPlane>(CONTROL_PLANES);
  const entries = items.map((controlPlane, index) => {
    const sizes = TYPES.map((type, at) => {
      const seed = index * TYPES.length + at;
      return { type, objects: scattered(seed, 500), bytes: scattered(seed, 5e6), unlisted: false };
    });
    return meter.entryOf({ uid: controlPlane.metadata.uid ?? '', path: pathOf(controlPlane), at: Date.now() }, sizes);
  });
  const shards = new Records(admin, meter.METER_FORMAT);
  await mapAtOnce(4, [...groupBy(entries, ({ uid }) => meter.shardOf(uid))], ([id, own]) => shards.create(id, own));
}
