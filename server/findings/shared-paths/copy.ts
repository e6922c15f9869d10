import { AppError } from '@/lib/errors';
import { keyOf } from '@/lib/kube/object';
import { qualifiedName, SECRETS } from '@/lib/kube/resources';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { holdsCredential } from '@/lib/snapshots/credentials';
import { phaseOf, SNAPSHOT_FORMAT, type SnapshotJournal } from '@/lib/snapshots/journal';
import type { WriteContext } from '../../cluster/cluster';
import type { Visitable } from '../../shared-server/explorer';
import { readBatches } from '../../snapshots/file';

const PATIENCE_MS = 20_000;

/** A way into a path through any of its users, whoever holds the claim. It is only for a platform admin's command. */
export async function accessThrough({ services }: WriteContext, users: ControlPlane[]): Promise<Visitable | undefined> {
  const server = services.sharedServer;
  for (const user of users) {
    const issued = await server.issuedFor(user);
    if (issued) return { ...(await server.access(user, issued)), explorer: server.explorer };
  }
  return undefined;
}

/** The snapshot that an earlier try asked for, unless that failed or has been deleted. */
export async function earlierSnapshot(
  { services }: WriteContext,
  id: string | undefined,
): Promise<SnapshotJournal | undefined> {
  const snapshot = id === undefined ? undefined : await services.snapshots.read(SNAPSHOT_FORMAT, id);
  return snapshot && phaseOf(snapshot) !== 'Failed' ? snapshot : undefined;
}

/** The Secrets that are at a path now, as `namespace/name`. */
export async function secretsAt(opened: WriteContext, path: string): Promise<string[]> {
  const access = await accessThrough(opened, opened.fleet.usersOfPath(path));
  if (!access) {
    const message = `No control plane on "${path}" has a kubeconfig yet, so there is no way to see what a copy would hold. Wait until one is Ready, or approve no copy.`;
    throw new AppError('KubeconfigUnavailable', message, { field: 'copyFor' });
  }
  const { items } = await access.explorer.visit(
    access,
    ({ client }) => client.list(SECRETS, { metadataOnly: true }),
    PATIENCE_MS,
  );
  return items.map(({ metadata }) => keyOf(metadata));
}

/** The Secrets that a copy of this snapshot gets. */
export async function secretsIn({ services }: WriteContext, snapshot: SnapshotJournal): Promise<string[]> {
  const names: string[] = [];
  for await (const { type, objects } of readBatches(await services.snapshots.archive(), snapshot))
    if (qualifiedName(type) === SECRETS.plural)
      names.push(...objects.flatMap((each) => (holdsCredential(SECRETS.plural, each) ? [] : keyOf(each.metadata))));
  return names;
}
