import { qualifiedName } from '@/lib/kube/resources';
import type { ApiType } from '@/lib/mapper/type';
import { count } from '@/lib/numbers';
import { CRD_TYPE, LEFT_OUT, reasonToLeave, savedTypes, type Content } from '@/lib/snapshots/contents';
import type { SnapshotJournal } from '@/lib/snapshots/journal';
import { addLeftOut, addSkipped, emptyReport } from '@/lib/snapshots/report';
import type { Undoes } from '@/lib/snapshots/selection';
import { isKubeError, isOutage } from '../kube/errors';
import type { Visit } from '../shared-server/explorer';
import { endLine, fileKey, headerLine, objectLine, typeLine } from './file';
import type { Running } from './job';
import { latestVersion, listPages, reasonOf, type Page } from './pages';
import type { FileFacts } from './storage/archive';
import { snapshotFailure } from './storage/store';

const MOST_SAVED = { objects: 250_000, characters: 4 * 2 ** 30 };
const TYPES_AHEAD = 6;

/** Reads a control plane into a snapshot's file, and says in the snapshot's record what that holds. */
export async function takeSnapshot(job: Running, snapshot: SnapshotJournal, undoes?: Undoes): Promise<void> {
  const archive = await job.snapshots.archive();
  await job.visit(async (inside) => {
    const write = (isPinned: boolean): Promise<FileFacts> =>
      job.snapshots.limits.metered(snapshot, (onBytes) =>
        archive.write(fileKey(snapshot), linesOf(job, inside, snapshot, isPinned, undoes), onBytes),
      );
    // etcd has compacted the moment away, which it does within minutes. Another try would take as long.
    snapshot.file = await write(true).catch((error: unknown) =>
      isKubeError(error, 410) ? write(false) : Promise.reject(error),
    );
  });
}

async function* linesOf(
  job: Running,
  { client, mapper }: Visit,
  snapshot: SnapshotJournal,
  isPinned: boolean,
  undoes?: Undoes,
): AsyncIterable<string> {
  Object.assign(snapshot, emptyReport(), { oneMoment: isPinned });
  const moment = isPinned ? await latestVersion(client) : undefined;
  const served = await mapper();
  for (const type of served.unavailable)
    addSkipped(snapshot, { type }, 'This API is not answering, so its types are not known.');

  /** By CRD, the version that its objects are stored in, which is read without a conversion webhook. */
  const storedVersions = new Map<string, string | undefined>();
  const goingNamespaces = new Set<string>();
  const types = savedTypes(served.preferred());
  const begin = (preferred: ApiType): { type: ApiType; pages: AsyncIterable<Page> } => {
    const name = qualifiedName(preferred);
    const type = served.find({ ...preferred, version: storedVersions.get(name) }) ?? preferred;
    // An extension server numbers its own storage.
    const isInEtcd = type.origin === 'builtin' || storedVersions.has(name);
    return { type, pages: listPages(client, type, isInEtcd ? moment : undefined) };
  };

  yield headerLine(snapshot, undoes);
  let characters = 0;
  const begun = types.splice(0, 1).map(begin);
  for (let next = begun.shift(); next; next = begun.shift()) {
    const { type, pages } = next;
    const name = qualifiedName(type);
    // Nothing is read ahead of the CRDs, which come first.
    if (name !== CRD_TYPE) begun.push(...types.splice(0, TYPES_AHEAD - begun.length).map(begin));
    yield typeLine(type);
    try {
      for await (const { items, resourceVersion } of pages) {
        await job.proceed();
        if (items.length > 0 && resourceVersion !== moment) snapshot.oneMoment = false;
        const saved = items.filter((object) => {
          const { namespace = '', name: its, deletionTimestamp } = object.metadata;
          if (name === CRD_TYPE) storedVersions.set(its, storedVersionOf(object));
          if (name === 'namespaces' && deletionTimestamp) goingNamespaces.add(its);
          const reason =
            reasonToLeave(name, object) ??
            (deletionTimestamp || goingNamespaces.has(namespace) ? LEFT_OUT.going : undefined);
          if (reason) addLeftOut(snapshot, { type: name, ...object.metadata }, reason);
          return !reason;
        });
        const text = saved.map((object) => objectLine(type, object)).join('');
        snapshot.objects += saved.length;
        characters += text.length;
        if (snapshot.objects > MOST_SAVED.objects || characters > MOST_SAVED.characters)
          throw snapshotFailure(
            `A snapshot holds at most ${count(MOST_SAVED.objects)} objects and 4 GiB, and this control plane has more.`,
          );
        await job.advance(saved.length);
        if (text) yield text;
      }
    } catch (error) {
      // Nothing of the tenant's can keep Kubernetes' own types from answering, so that is an outage to wait out.
      if (name === CRD_TYPE || (isOutage(error) && type.origin === 'builtin' && !storedVersions.has(name))) throw error;
      if (isKubeError(error, 410) && isPinned) throw error;
      addSkipped(snapshot, { type: name }, await reasonOf(client, name, error));
    }
    if (begun.length === 0) begun.push(...types.splice(0, 1).map(begin));
  }
  const known = new Set(served.all().map(qualifiedName));
  for (const type of storedVersions.keys())
    if (!known.has(type) && !served.unavailable.includes(type))
      addSkipped(snapshot, { type }, 'Its CRD is not served, so its objects cannot be read.');
  yield endLine(snapshot);
}

function storedVersionOf({ spec }: Content): string | undefined {
  const { versions } = spec as { versions: { name: string; served: boolean; storage: boolean }[] };
  return versions.find(({ served, storage }) => served && storage)?.name;
}
