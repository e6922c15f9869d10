import { CRDS, resourcePath, type Resource } from '@/lib/kube/resources';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import { RESTORING, retiredVersions } from '@/lib/snapshots/objects';
import { PASSING_MANAGER } from '@/lib/snapshots/ownership';
import { listAt, textAt, valueAt, type Content } from '@/lib/snapshots/values';
import { ignoring, isKubeError } from '../../kube/errors';
import { sleep } from '../../process/timing';
import type { Running } from '../job';
import { listPages } from '../pages';
import { Obstacle, type Requests } from './requests';

const HEARD_WITHIN_MS = 30_000;
/** For every replica of the API server to follow the one that was asked. */
const SETTLE_MS = 2_000;

/**
 * Moves a CRD's objects out of the versions that the saved CRD lacks. The API server refuses to drop such a version, and
 * could no longer read an object that was still stored in it. The CRD can be used after each of the steps.
 */
export async function retireVersions(
  job: Running<RestoreJournal>,
  requests: Requests,
  saved: Content,
  live: Content,
): Promise<void> {
  const kept = listAt(saved, 'spec', 'versions');
  const retired = retiredVersions(saved, live);
  const typeAt = (version: unknown): Resource => ({
    group: textAt(live, 'spec', 'group') ?? '',
    version: textAt(version, 'name') ?? '',
    kind: textAt(live, 'spec', 'names', 'kind') ?? '',
    plural: textAt(live, 'spec', 'names', 'plural') ?? '',
  });
  const storage = kept.find((version) => valueAt(version, 'storage'));
  const served = [storage, ...kept].find((version) => valueAt(version, 'served'));
  if (!served)
    throw new Obstacle('It serves no version that its objects could be moved to. Delete it, and restore again.');

  const versions = [...kept, ...retired.map((version) => ({ ...(version as object), served: false, storage: false }))];
  const metadata = { annotations: { [RESTORING]: 'true' } };
  await requests.patch(CRDS, live, { metadata, spec: { versions } }, PASSING_MANAGER);
  const isUnserved = (): Promise<boolean> =>
    requests.client.request({ method: 'GET', path: resourcePath(typeAt(retired[0])), query: { limit: 1 } }).then(
      () => false,
      (error: unknown) => isKubeError(error, 404),
    );
  if (!(await job.waitFor(isUnserved, HEARD_WITHIN_MS, 100)))
    throw new Obstacle('The API server has not taken up its storage version yet. Restore again.');
  await sleep(SETTLE_MS, job.signal);

  // Even a patch that changes nothing stores the object in the present version.
  const type = typeAt(served);
  const patch = { method: 'PATCH', contentType: 'application/merge-patch+json', body: {} } as const;
  const rewrite = (object: Content): Promise<unknown> =>
    requests.send(type, { ...patch, path: resourcePath(type, object.metadata) }).catch(ignoring(404));
  for await (const { items } of listPages(requests.client, type)) await job.each(items, rewrite, { counted: false });

  const body = { status: { storedVersions: [textAt(storage, 'name')] } };
  const path = resourcePath(CRDS, live.metadata, 'status');
  await requests.send(CRDS, { ...patch, path, query: { fieldManager: PASSING_MANAGER }, body });
}
