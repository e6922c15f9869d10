import { CLAIM_FORMAT, claimRef, isHeldBy } from '@/lib/claims/claim';
import { DESTROYED_FORMAT } from '@/lib/claims/destroyed';
import { WritableFleet, type Fleet } from '@/lib/fleet/fleet';
import { isSameRef } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { holdersOf, isControlPlane, type TenantObject } from '@/lib/migration/layout';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { recordsOf } from '@/lib/state';
import { ClaimRecords } from '../../claims/records';
import { notYet } from '../../cluster/jobs/retry';
import type { KubeClient } from '../../kube/client';
import { ignoring, isKubeError } from '../../kube/errors';
import { refusal } from '../errors';
import { listAll, readNamespaces } from '../reads';
import type { Run } from '../run';

/** A fleet that knows only claims, and the namespaces that they count by. */
export async function readClaims(client: KubeClient): Promise<Pick<Fleet, 'claims' | 'claimRecords'>> {
  const fleet = new WritableFleet();
  fleet.namespaces.replace(await readNamespaces(client));
  fleet.claimRecords.replace(await listAll(client, CONFIG_MAPS, recordsOf(CLAIM_FORMAT)));
  fleet.destroyedRecords.replace(await listAll(client, CONFIG_MAPS, recordsOf(DESTROYED_FORMAT)));
  return fleet;
}

/** Each claim changes hands in one write, so that its path is never free. */
export async function transferClaims(run: Run): Promise<void> {
  const { client } = run;
  const { from, to } = run.transition;
  const { claims, claimRecords } = await readClaims(client);
  const sources = holdersOf(from);

  await run.each(to.claims, async ({ path, holder: target }) => {
    const holder = claims.holderFor(target);
    const record = claimRecords.get(claimRef(path));
    const claim = claims.of(path);
    if (claim?.destroyed) throw refusal(`The cluster path "${path}" was deleted under Destroy.`);
    if (claim?.seen && isHeldBy(claim, holder)) return;
    const isOurs = [sources.get(path), target].some((side) => side && claim?.holder && isSameRef(claim.holder, side));
    if (claim && !isOurs) throw refusal(`The cluster path "${path}" is claimed by another control plane.`);

    // The copy has another UID, which the leader notes afterwards.
    const creator = claim?.creator && { user: claim.creator.user };
    await new ClaimRecords(client).give({ path, holder, seen: true, creator }, record).catch((error: unknown) => {
      throw isKubeError(error, 409) ? notYet(`The claim on "${path}" changed under the migration.`) : error;
    });
  });
}

/* For a while two control planes have one path. Should the operator finalize either, it must leave the data alone. */

export async function pin(run: Run): Promise<void> {
  await run.each(run.transition.from.objects.filter(isControlPlane), ({ metadata }) =>
    run.client.patch(CONTROL_PLANES, metadata, { spec: { deletionPolicy: 'Retain' } }).catch(ignoring(404)),
  );
}

export async function unpin(run: Run): Promise<void> {
  await run.each(run.transition.to.objects.filter(isControlPlane), ({ metadata, spec }) =>
    run.client.patch(CONTROL_PLANES, metadata, { spec: { deletionPolicy: spec.deletionPolicy ?? null } }),
  );
}

export function pinned(object: TenantObject): TenantObject {
  return isControlPlane(object) ? { ...object, spec: { ...object.spec, deletionPolicy: 'Retain' } } : object;
}
