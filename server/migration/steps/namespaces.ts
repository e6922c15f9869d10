import { isManagedByPlanedeck, MANAGED_BY } from '@/lib/kube/object';
import { NAMESPACES } from '@/lib/kube/resources';
import type { Dependent } from '@/lib/migration/survey';
import { listSome } from '@/lib/text';
import { notYet } from '../../cluster/jobs/retry';
import { ignoring } from '../../kube/errors';
import { readNamespaces } from '../reads';
import type { Run } from '../run';
import { scan } from '../scan';

const DELETED_WITHIN_MS = 30_000;

/** Creates the targets, and any management namespace whose Secret has to be brought back from the backup. */
export async function createNamespaces(run: Run): Promise<void> {
  const { to, managementNamespaces } = run.transition;
  const wanted = new Map(managementNamespaces.map(({ metadata }) => [metadata.name, metadata]));
  for (const name of [...to.objects, ...to.routes].map(({ metadata }) => metadata.namespace)) {
    if (name) wanted.set(name, { name, labels: MANAGED_BY });
  }

  for (const { metadata } of await readNamespaces(run.client)) {
    if (wanted.delete(metadata.name) && metadata.deletionTimestamp) {
      throw notYet(`The namespace ${metadata.name} is still being deleted.`);
    }
  }
  await run.each([...wanted.values()], (metadata) => run.client.create(NAMESPACES, { metadata }).catch(ignoring(409)));
}

/** Kubernetes puts these two in every namespace. */
const isFurniture = ({ resource, metadata }: Dependent): boolean =>
  ['ServiceAccount/default', 'ConfigMap/kube-root-ca.crt'].includes(`${resource.kind}/${metadata.name}`);

/** On a rollback, removes the namespaces that the migration created, unless somebody has put anything in them. */
export async function removeEmptyNamespaces(run: Run): Promise<void> {
  const created = new Set(run.transition.from.namespaces);
  if (created.size === 0) return;
  const { found, unsearched } = await scan(
    run.client,
    (candidate) => created.has(candidate.metadata.namespace ?? '') && !isFurniture(candidate),
  );
  const occupied = new Set(unsearched.length > 0 ? created : found.map(({ metadata }) => metadata.namespace ?? ''));
  if (occupied.size > 0) run.note(`These namespaces were kept, as they may be in use: ${listSome([...occupied])}.`);

  const empty = (await readNamespaces(run.client))
    .filter(isManagedByPlanedeck)
    .filter(
      ({ metadata: { name, deletionTimestamp } }) => created.has(name) && !occupied.has(name) && !deletionTimestamp,
    );
  await run.each(empty, ({ metadata: { name, uid } }) => run.client.delete(NAMESPACES, { name, uid }));

  // One that is still terminating would block the next attempt.
  const deadline = Date.now() + DELETED_WITHIN_MS;
  for (const { metadata } of empty)
    await run.waitFor(async () => !(await run.client.get(NAMESPACES, metadata)), deadline - Date.now());
}
