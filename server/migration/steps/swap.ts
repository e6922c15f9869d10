import type { CustomResourceDefinition } from '@/lib/kube/core';
import { CRDS } from '@/lib/kube/resources';
import { idOf, resourceOf } from '@/lib/migration/layout';
import { listSome } from '@/lib/text';
import { waitUntil } from '../../process/timing';
import { refusal } from '../errors';
import { readCrds } from '../reads';
import type { Run } from '../run';
import { sweepProbes } from './collector';

const REPLACED_WITHIN_MS = 5 * 60_000;

/** From here until they are recreated, the objects exist only in the backup. */
export async function swapCrds(run: Run): Promise<void> {
  const { client, journal } = run;
  const wanted = run.transition.to.crds;
  const scopes = new Map(wanted.map(({ metadata, spec }) => [metadata.name, spec.scope]));
  const outgoing = (await readCrds(client)).filter(
    ({ metadata, spec }) => (scopes.get(metadata.name) ?? spec.scope) !== spec.scope && !metadata.deletionTimestamp,
  );

  if (outgoing.length > 0) {
    await sweepProbes(client);
    await empty(run, outgoing);
    journal.swappedAt = new Date().toISOString();
    await run.save();
    await run.each(outgoing, ({ metadata: { name, uid } }) => client.delete(CRDS, { name, uid }), { counted: false });
  }
  await run.each(wanted, (crd) => install(run, crd), { counted: false });
  run.note(
    `kubectl remembers the old scope for hours, and so does the kplane CLI. Run "kubectl api-resources" against this cluster to refresh it.`,
  );
}

/** The API server would delete the objects itself, but one at a time, and whatever had become of them. */
async function empty(run: Run, crds: CustomResourceDefinition[]): Promise<void> {
  const live = await run.readConcerned();
  run.requireNoDrift(live);
  const kinds = new Set(crds.map(({ spec }) => spec.names.kind));
  const objects = live.filter(({ kind = '' }) => kinds.has(kind));
  const finalized = objects.filter(({ metadata }) => metadata.finalizers?.length);
  if (finalized.length > 0) throw refusal(`Something put a finalizer back on ${listSome(finalized.map(idOf))}.`);
  // The resourceVersion is a precondition, so what is deleted is what was just checked.
  await run.each(objects, (object) => run.client.delete(resourceOf(object), object.metadata));
}

async function install(run: Run, crd: CustomResourceDefinition): Promise<void> {
  const { client, journal } = run;
  const isServed = async (): Promise<boolean> => {
    await run.proceed();
    const live = await client.get(CRDS, crd.metadata);
    if (!live) {
      await client.create(CRDS, crd);
      journal.swappedAt = new Date().toISOString();
    }
    if (!live || live.metadata.deletionTimestamp) return false;
    const established = live.status?.conditions?.some(
      ({ type, status }) => type === 'Established' && status === 'True',
    );
    const scope = await client.scopeOf(resourceOf({ kind: crd.spec.names.kind, metadata: crd.metadata }));
    return established === true && scope === crd.spec.scope;
  };
  await waitUntil(`the CRD ${crd.metadata.name} to be replaced`, isServed, { timeoutMs: REPLACED_WITHIN_MS });
}
