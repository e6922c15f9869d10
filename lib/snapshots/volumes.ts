import { isSameRef, keyOf, type Ref } from '../kube/object';
import { resource } from '../kube/resources';
import { taking, textAt, valueAt, type Content, type Path } from './values';

/*
 * A claim and its volume. Kubernetes calls a claim Lost if it is marked as bound while its volume lacks the claim's UID,
 * and reclaims a volume that has any other UID. So a restore writes both without those, and then binds them.
 */

export const CLAIMS = resource<Content>('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims');
export const VOLUMES = resource<Content>('v1', 'PersistentVolume', 'persistentvolumes');
export const BIND_COMPLETED = 'pv.kubernetes.io/bind-completed';

const annotations = (...keys: string[]): Path[] => keys.map((key) => ['metadata', 'annotations', key]);
const FINALIZERS = ['metadata', 'finalizers'];
const CLAIM_REF = ['spec', 'claimRef'];
const BINDERS_NOTES = annotations(
  'pv.kubernetes.io/bound-by-controller',
  'pv.kubernetes.io/migrated-to',
  'volume.kubernetes.io/storage-provisioner',
  'volume.beta.kubernetes.io/storage-provisioner',
  'volume.kubernetes.io/storage-resizer',
);

export const phaseOf = (object: Content | undefined): string | undefined => textAt(object, 'status', 'phase');
const isReleased = (volume: Content): boolean => ['Released', 'Failed'].includes(phaseOf(volume) ?? '');
export const claimUidOf = (volume: Content): string | undefined => textAt(volume, ...CLAIM_REF, 'uid');

function claimOf(volume: Content): Ref | undefined {
  const name = textAt(volume, ...CLAIM_REF, 'name');
  return name ? { namespace: textAt(volume, ...CLAIM_REF, 'namespace'), name } : undefined;
}

export interface Binding {
  claim: Ref;
  volume: Ref;
}

/** Undefined unless this is a claim or a volume that was bound. */
export function bindingOf(type: string, saved: Content): Binding | undefined {
  const { namespace, name } = saved.metadata;
  if (type === VOLUMES.plural) {
    const claim = claimOf(saved);
    return claim && claimUidOf(saved) && !isReleased(saved) ? { claim, volume: { name } } : undefined;
  }
  if (type !== CLAIMS.plural) return undefined;
  const volume = textAt(saved, 'spec', 'volumeName');
  const isBound = saved.metadata.annotations?.[BIND_COMPLETED] !== undefined && phaseOf(saved) !== 'Lost';
  return volume && isBound ? { claim: { namespace, name }, volume: { name: volume } } : undefined;
}

export function fitClaim(saved: Content, live?: Content): Content {
  const claim = taking(saved, live, annotations(BIND_COMPLETED, 'volume.kubernetes.io/selected-node'));
  if (!live) return claim;
  // Once these have been filled in they cannot be emptied, and a claim cannot shrink.
  const filledIn = [
    ['spec', 'volumeName'],
    ['spec', 'storageClassName'],
  ].filter((path) => valueAt(saved, ...path) === undefined);
  return taking(claim, live, [...filledIn, ...BINDERS_NOTES, FINALIZERS, ['spec', 'resources', 'requests', 'storage']]);
}

export function fitVolume(saved: Content, live?: Content): Content {
  const volume = live ? taking(saved, live, [...BINDERS_NOTES, FINALIZERS, ['spec', 'capacity']]) : saved;
  const [wanted, present] = [claimOf(saved), live && claimOf(live)];
  if (!wanted) return taking(volume, live, [CLAIM_REF]);
  const isSameClaim = live && present && isSameRef(wanted, present);
  const identity = ['uid', 'resourceVersion'].map((key) => [...CLAIM_REF, key]);
  if (isReleased(saved)) return isSameClaim ? taking(volume, live, identity) : volume;
  // With the UID of a claim that has gone, writing back the reclaim policy Delete would erase the disk.
  return taking(volume, isSameClaim && !isReleased(live) ? live : undefined, identity);
}

/** A restore never takes a volume away from the claim that is using it. */
export function volumeObstacle(saved: Content, live: Content): string | undefined {
  const [wanted, present] = [claimOf(saved), claimOf(live)];
  if (!wanted || !present || isSameRef(wanted, present) || phaseOf(live) !== 'Bound') return undefined;
  return `The claim ${keyOf(present)} is using it now. Set its reclaim policy to Retain, delete that claim, and restore again.`;
}

/** Why a claim cannot be bound to its volume as the two are now. */
export function bindingObstacle(binding: Binding, claim: Content, volume: Content | undefined): string | undefined {
  const { name } = binding.volume;
  if (textAt(claim, 'spec', 'volumeName') !== name)
    return `It no longer asks for the volume ${name}. Restore the claim as well.`;
  if (!volume || volume.metadata.deletionTimestamp)
    return `Its volume ${name} is missing or being deleted, so it is not bound. Bring the volume back, and restore again.`;
  const other = claimOf(volume);
  return other && !isSameRef(other, binding.claim)
    ? `Its volume ${name} was given to the claim ${keyOf(other)}. Once that has gone, remove the volume's claimRef, and restore again.`
    : undefined;
}

/** Whether deleting this volume has probably erased its disk, which no snapshot holds. */
export const mayHaveLostDisk = (type: string, saved: Content): boolean =>
  type === VOLUMES.plural && textAt(saved, 'spec', 'persistentVolumeReclaimPolicy') === 'Delete';
