import type { CustomResourceDefinition } from '@/lib/kube/core';
import { CRDS } from '@/lib/kube/resources';
import { listSome } from '@/lib/migration/issue';
import { idOf, resourceOf } from '@/lib/migration/layout';
import { waitUntil } from '../../timing';
import { readConcerned, requireNoDrift } from '../drift';
import { refusal } from '../errors';
import { readCrds } from '../reads';
import type { Run } from '../run';
import { sweepProbes } from './collector';

/** The API server deletes a CRD's objects one by one. */
const DELETED_WITHIN_MS = 30 * 60_000;

/** The step that cannot be taken back in place: deleting a CRD deletes its objects. */
export async function swapCrds(run: Run): Promise<void> {
  const { client, journal } = run;
  const wanted = run.transition.to.crds;
  const scopes = new Map(wanted.map(({ metadata, spec }) => [metadata.name, spec.scope]));
  const outgoing = (await readCrds(client)).filter(
    ({ metadata, spec }) => (scopes.get(metadata.name) ?? spec.scope) !== spec.scope && !metadata.deletionTimestamp,
  );

  if (outgoing.length > 0) {
    await sweepProbes(run);
    await requireSafeToDelete(run, outgoing);
    journal.swappedAt = new Date().toISOString();
    await run.save();
    await run.each(outgoing, ({ metadata: { name, uid } }) => client.delete(CRDS, { name, uid }), { counted: false });
  }
  await run.each(wanted, (crd) => install(run, crd));
}

async function requireSafeToDelete(run: Run, crds: CustomResourceDefinition[]): Promise<void> {
  const live = await readConcerned(run);
  await requireNoDrift(run, live);
  const kinds = new Set(crds.map(({ spec }) => spec.names.kind));
  const finalized = live.filter(({ kind = '', metadata }) => kinds.has(kind) && metadata.finalizers?.length);
  if (finalized.length > 0) throw refusal(`Something put a finalizer back on ${listSome(finalized.map(idOf))}.`);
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
  await waitUntil(`the CRD ${crd.metadata.name} to be replaced`, isServed, { timeoutMs: DELETED_WITHIN_MS });
}
