import { qualifiedName } from '@/lib/kube/resources';
import type { ApiType } from '@/lib/mapper/type';
import { count } from '@/lib/numbers';
import { CRD_TYPE, LEFT_OUT, reasonToLeave, savedTypes, type Content } from '@/lib/snapshots/contents';
import { MOST_SAVED } from '@/lib/snapshots/format';
import type { SnapshotJournal } from '@/lib/snapshots/journal';
import { MOST_DEPTH, type Unparsed } from '@/lib/snapshots/json';
import { addLeftOut, addSkipped, emptyReport } from '@/lib/snapshots/report';
import type { Undoes } from '@/lib/snapshots/selection';
import { isKubeError, isOutage } from '../kube/errors';
import type { Visit } from '../shared-server/explorer';
import { endLine, fileKey, headerLine, typeLine, verbatimLine } from './file';
import type { Running } from './job';
import { latestVersion, listUnparsed, reasonOf, type Pages } from './pages';
import type { FileFacts } from './storage/archive';
import { snapshotFailure } from './storage/store';

/** How many types are being read ahead, or wait in memory with a first page that is not tiny. Each costs a connection. */
const AHEAD = { types: 4, tinyCharacters: 8 * 1024 };
const TOO_DEEP = `It is nested more than ${count(MOST_DEPTH)} levels deep, which a restore could not write. Flatten it or delete it.`;

interface Begun {
  type: ApiType;
  pages: Pages<Unparsed>;
}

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
  const [moment, served] = await Promise.all([isPinned ? latestVersion(client) : undefined, mapper()]);
  for (const type of served.unavailable)
    addSkipped(snapshot, { type }, 'This API is not answering, so its types are not known.');

  /** By CRD, the version that its objects are stored in, which is read without a conversion webhook. */
  const storedVersions = new Map<string, string | undefined>();
  const goingNamespaces = new Set<string>();
  const types = savedTypes(served.preferred());
  const begin = (preferred: ApiType): Begun => {
    const name = qualifiedName(preferred);
    const type = served.find({ ...preferred, version: storedVersions.get(name) }) ?? preferred;
    // An extension server numbers its own storage.
    const isInEtcd = type.origin === 'builtin' || storedVersions.has(name);
    return { type, pages: listUnparsed(client, type, isInEtcd ? moment : undefined) };
  };

  yield headerLine(snapshot, undoes);
  let characters = 0;
  for (const { type, pages } of readingAhead(types, begin)) {
    const name = qualifiedName(type);
    yield typeLine(type);
    try {
      for await (const { items, resourceVersion } of pages) {
        await job.proceed();
        if (items.length > 0 && resourceVersion !== moment) snapshot.oneMoment = false;
        const saved = items.flatMap(({ text, depth }) => {
          // Only its text is saved, so it does not matter that this rounds large integers.
          const object = JSON.parse(text) as Content;
          const { namespace = '', name: its, deletionTimestamp } = object.metadata;
          if (name === CRD_TYPE) storedVersions.set(its, storedVersionOf(object));
          if (name === 'namespaces' && deletionTimestamp) goingNamespaces.add(its);
          const reason =
            reasonToLeave(name, object) ??
            (deletionTimestamp || goingNamespaces.has(namespace) ? LEFT_OUT.going : undefined);
          if (reason) addLeftOut(snapshot, { type: name, ...object.metadata }, reason);
          else if (depth > MOST_DEPTH) addSkipped(snapshot, { type: name, ...object.metadata }, TOO_DEEP);
          else return verbatimLine(type, object, text);
          return [];
        });
        const text = saved.join('');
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
  }
  const known = new Set(served.all().map(qualifiedName));
  for (const type of storedVersions.keys())
    if (!known.has(type) && !served.unavailable.includes(type))
      addSkipped(snapshot, { type }, 'Its CRD is not served, so its objects cannot be read.');
  yield endLine(snapshot);
}

/** Gives the types in their order. Most are empty, and are asked for while a large one is still being read. */
function* readingAhead(types: ApiType[], begin: (type: ApiType) => Begun): Iterable<Begun> {
  // The CRDs come first, and say in which versions to read the rest.
  yield* types.slice(0, 1).map(begin);
  const waiting = types.slice(1);
  const begun: Begun[] = [];
  const holding = new Set<Begun>();
  const fill = (): void => {
    for (const each of waiting.splice(0, AHEAD.types - holding.size).map(begin)) {
      begun.push(each);
      holding.add(each);
      void each.pages.first.then((items) => {
        const characters = items?.reduce((sum, { text }) => sum + text.length, 0) ?? Infinity;
        if (characters < AHEAD.tinyCharacters && holding.delete(each)) fill();
      });
    }
  };
  try {
    fill();
    for (let next = begun.shift(); next; next = begun.shift()) {
      holding.delete(next);
      fill();
      yield next;
    }
  } finally {
    waiting.length = 0;
  }
}

export function storedVersionOf({ spec }: Content): string | undefined {
  const { versions } = spec as { versions: { name: string; served: boolean; storage: boolean }[] };
  return versions.find(({ served, storage }) => served && storage)?.name;
}
