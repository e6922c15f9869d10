import { isHeldBy, type Claims } from '../claims/claim';
import { groupBy } from '../group-by';
import type { CustomResourceDefinition } from '../kube/core';
import { keyOf, nameOf } from '../kube/object';
import type { Effect } from '../plan/api';
import { endpointKeyOf, pathOf } from '../schemas/control-plane';
import type { Whereabouts } from './api';
import type { Backup } from './backup';
import type { Journal } from './journal';
import { byId, idOf, isControlPlane, isEndpoint, TENANT_RESOURCES, type TenantObject } from './layout';
import type { Operator } from './operator';

const CARRY_ON = 'use Resume or Roll back';

/** Where each control plane of a migration that stopped halfway is now, and what to do about it. */
export function whereaboutsOf({ kind, from, to }: Backup, live: TenantObject[], claims: Claims): Whereabouts[] {
  const byPath = groupBy(live.filter(isControlPlane), pathOf);
  const endpoints = new Set(live.filter(isEndpoint).map(({ metadata }) => keyOf(metadata)));
  const savedEndpoints = new Set(from.objects.filter(isEndpoint).map(nameOf));
  const targets = new Map(to.claims.map(({ path, holder }) => [path, keyOf(holder)]));
  return from.objects.filter(isControlPlane).map((saved) => {
    const clusterPath = pathOf(saved);
    const claim = claims.of(clusterPath);
    const copies = byPath.get(clusterPath) ?? [];
    const places = copies.map(({ metadata }) => keyOf(metadata));
    const says = (needsAction: boolean, advice: string): Whereabouts => {
      return { name: saved.metadata.name, clusterPath, places, advice, needsAction };
    };
    if (claim?.destroyed) return says(false, 'It has been deleted under Destroy since.');
    if (copies.length === 0)
      return says(true, `Only the backup holds it, and its data is untouched. To bring it back, ${CARRY_ON}.`);

    const holder = copies.find(({ metadata }) => isHeldBy(claim, claims.holderFor(metadata))) ?? copies[0];
    const place = keyOf(holder?.metadata ?? saved.metadata);
    const spare = places.filter((each) => each !== place).join(' and ');
    if (spare) {
      const byHand = `delete ${spare} under Retain, with any Endpoint or route beside it that names the path`;
      return says(
        true,
        `Both copies lead to the same data, which belongs to ${place}. To remove one, ${CARRY_ON}. Or ${byHand}.`,
      );
    }
    if (claim && holder && !isHeldBy(claim, claims.holderFor(holder.metadata)))
      return says(true, `It does not hold the claim on its cluster path. To give it the claim, ${CARRY_ON}.`);
    if (
      holder &&
      savedEndpoints.has(holder.spec.endpointRef?.name ?? '') &&
      !endpoints.has(endpointKeyOf(holder) ?? '')
    )
      return says(true, `Only the backup holds its Endpoint. To bring that back, ${CARRY_ON}.`);

    const isOriginal = place === keyOf(saved.metadata);
    const where = isOriginal
      ? 'It is where it was.'
      : place === targets.get(clusterPath)
        ? 'It has moved.'
        : 'It has been moved on since.';
    const isPinned =
      kind === 'move' && holder?.spec.deletionPolicy === 'Retain' && saved.spec.deletionPolicy !== 'Retain';
    if (!isPinned) return says(false, where);
    const before = saved.spec.deletionPolicy ?? 'that of its class';
    return says(
      true,
      `${where} The move set its deletion policy to Retain. Set it back to ${before} if you want that.`,
    );
  });
}

/** Abandoning erases nothing, and its plan says what that leaves. */
export function keptByAbandoning({ id, backup }: Journal, whereabouts: Whereabouts[]): Effect[] {
  const note = 'Only the backup holds the control plane that used this path.';
  return [
    ...(backup ? [{ type: 'kept', what: 'backup', name: id } as const] : []),
    ...onlyInBackup(whereabouts).map(({ clusterPath }): Effect => ({
      type: 'kept',
      what: 'cluster path',
      part: 'data',
      name: clusterPath,
      note,
    })),
  ];
}

export function onlyInBackup(whereabouts: Whereabouts[]): Whereabouts[] {
  return whereabouts.filter(({ places, needsAction }) => needsAction && places.length === 0);
}

/**
 * The operator that can safely run once a change of scope is abandoned, or why none can. `saved` holds the CRDs from
 * before, and is undefined if there is no backup that can be read.
 */
export function operatorAfterAbandoning(
  { operator, successor, operatorImage, standing }: Journal,
  saved: CustomResourceDefinition[] | undefined,
  crds: CustomResourceDefinition[],
): Operator | string {
  if (!operator) return 'No operator was found, so none is started.';
  const stays = (why: string): string => `The operator ${keyOf(operator)} stays stopped, because ${why}`;
  if (crds.some(({ metadata }) => metadata.deletionTimestamp))
    return stays(`a CRD is being deleted, and it would run the deletion policies. To start it, ${CARRY_ON}.`);

  const installed = byId(crds);
  const isAsBefore = saved?.every((crd) => installed.get(idOf(crd))?.spec.scope === crd.spec.scope);
  const areAll = (scope: string): boolean =>
    crds.filter(({ spec }) => spec.scope === scope).length === TENANT_RESOURCES.length;
  if (isAsBefore ?? (standing === 'before' || areAll('Cluster'))) return operator;
  if (!areAll('Namespaced')) return stays(`only some of the CRDs have been replaced. To start it, ${CARRY_ON}.`);
  if (successor) return successor;
  if (operatorImage) return { ...operator, image: operatorImage, replicas: Math.max(1, operator.replicas) };
  return stays('its image cannot work with namespaced CRDs. Run "planedeck migrate run --operator-image IMAGE".');
}
