import { AppError, messageOf } from '@/lib/errors';
import {
  headKey,
  headSchema,
  piecesPrefix,
  RECOVERY_PREFIX,
  type Head,
  type Source,
  type Version,
} from '@/lib/recovery/head';
import { completedBy, joined, stateSchema, type SavedState } from '@/lib/recovery/state';
import { mapAtOnce } from '../process/timing';
import type { Documents } from '../snapshots/storage/documents';
import { rethrowStoreFailure } from '../snapshots/storage/store';

export const DOCUMENTS_AT_ONCE = 8;

function headIn(stored: unknown): Head | undefined {
  const { data } = headSchema.safeParse(stored);
  if (data || stored === undefined) return data;
  throw new AppError(
    'Unavailable',
    'The state in the store was saved by a later release. Upgrade Planedeck to read it.',
  );
}

/** One that is damaged, or whose key has been replaced, counts as absent. The cluster is there to be saved again. */
export async function readOwnHead(documents: Documents, installation: string): Promise<Head | undefined> {
  return headIn((await documents.open(headKey(installation)).catch(rethrowStoreFailure)).value);
}

/** Every installation's head, and for each that cannot be read, the reason. */
export async function readHeads(
  documents: Documents,
): Promise<{ heads: Map<string, Head>; faults: Map<string, string> }> {
  const installations: string[] = [];
  for await (const { key } of documents.list(RECOVERY_PREFIX)) {
    const [, installation = ''] = key.split('/');
    if (key === headKey(installation)) installations.push(installation);
  }
  const [heads, faults] = [new Map<string, Head>(), new Map<string, string>()];
  await mapAtOnce(DOCUMENTS_AT_ONCE, installations, async (installation) => {
    const head = await documents
      .read(headKey(installation))
      .then(headIn)
      .catch((error: unknown) => void faults.set(installation, messageOf(error)));
    if (head) heads.set(installation, head);
  });
  return { heads, faults };
}

export async function readVersion(
  documents: Documents,
  installation: string,
  { pieces }: Version,
): Promise<SavedState> {
  const read = async (piece: string): Promise<SavedState> => {
    const { data } = stateSchema.safeParse(await documents.read(piecesPrefix(installation) + piece));
    if (data) return data;
    throw new AppError(
      'Unavailable',
      `The store lacks a piece of the state of the installation ${installation}. If that installation is still running, try again. Otherwise bring back the deleted files of ${piecesPrefix(installation)}, or adopt its snapshots one by one.`,
    );
  };
  return joined(await mapAtOnce(DOCUMENTS_AT_ONCE, pieces, read));
}

/** With what the installation had yet to get back, if it was lost in the middle of a recovery of its own. */
export async function readSource(documents: Documents, source: Source, others: Source[]): Promise<SavedState> {
  const { installation, head, version } = source;
  let state = await readVersion(documents, installation, version);
  // A path that was destroyed in the meantime stays closed.
  if (version !== head.latest)
    state.destroyed = (await readVersion(documents, installation, head.latest)).destroyed.concat(state.destroyed);
  const rest = others.filter((each) => each.installation !== installation);
  for (const earlier of rest.filter(({ id }) => head.origins.some(({ unfinished }) => unfinished === id)))
    state = completedBy(state, await readSource(documents, earlier, rest));
  return joined([state]);
}
