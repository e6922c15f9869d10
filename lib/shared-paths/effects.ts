import type { Entitlement } from '../access/api';
import { accessChanges, rotationEffects, type KubeconfigUsers } from '../access/effects';
import { holderKey } from '../claims/claim';
import { lifeEffects } from '../control-planes/effects';
import type { Fleet } from '../fleet/fleet';
import { gitOpsToolOf } from '../kube/gitops';
import { keyOf, type Ref } from '../kube/object';
import type { Effect } from '../plan/api';
import { pathOf } from '../schemas/control-plane';
import type { Eviction, Resolution } from './resolution';

/** What a resolution's plan needs to know beside the fleet. */
export interface ResolutionFacts {
  /** Who can get into a control plane. */
  entitlementsOf(controlPlane: Ref): Entitlement[];
  /** The Secrets that a copy would hold, as `namespace/name`. */
  secrets: string[];
  /** The ids of the path's snapshots. */
  snapshots: string[];
  kubeconfigUsers: KubeconfigUsers;
}

const tenantOf = ({ namespace = '' }: Ref): Effect['who'] => ({ kind: 'Tenant', name: namespace });

export function resolutionEffects(resolution: Resolution, around: ResolutionFacts, fleet: Fleet): Effect[] {
  const { path, keeper, kept, evictions } = resolution;
  const note = kept
    ? `It stays with ${keyOf(kept.metadata)}. The others have been able to read its Secrets, so change those. Accounts and tokens that were made inside it keep working, so its owners are then asked to review them.`
    : `${keeper ? `It stays as the retained data of ${keyOf(keeper)}. ` : ''}The operator's account there is deleted, which ends the kubeconfigs that were issued for it.`;
  return [
    ...handoverEffects(resolution, around),
    ...evictions.flatMap((eviction) => evictionEffects(eviction, path, around, fleet)),
    ...(kept ? rotationEffects(kept.metadata, around.kubeconfigUsers).filter(({ type }) => type !== 'kept') : []),
    { type: 'kept', what: 'cluster path', part: 'data', name: path, pin: keeper && holderKey(keeper), note },
  ];
}

function handoverEffects({ path, kept, takesClaim, holder }: Resolution, around: ResolutionFacts): Effect[] {
  if (!takesClaim || !kept) return [];
  const note = `The claim passes ${holder ? `from ${keyOf(holder)} ` : ''}to ${keyOf(kept.metadata)}.`;
  const pin = [holder && holderKey(holder), kept.metadata.uid].join(' ');
  return [
    { type: 'taken-over', what: 'cluster path', part: 'data', name: path, pin, note },
    ...around.snapshots.map((name): Effect => ({ type: 'taken-over', what: 'snapshot', name })),
    ...accessChanges([], around.entitlementsOf(kept.metadata), keyOf(kept.metadata)),
  ];
}

function evictionEffects(eviction: Eviction, path: string, around: ResolutionFacts, fleet: Fleet): Effect[] {
  const { holder, present, comeback, copy } = eviction;
  const name = keyOf(holder);
  const isEmptied = comeback !== undefined && !copy;
  const loss: Effect = {
    type: 'access-lost',
    what: 'cluster path',
    part: 'data',
    name: path,
    pin: holderKey(holder),
    who: tenantOf(holder),
    note: `${present ? `${name} is deleted, and its` : `The`} kubeconfigs and tokens ${present ? '' : `of ${name} `}stop working.${isEmptied ? '' : ` ${comebackNote(eviction)}`}`,
  };
  // The shared data stays, but for this tenant all of it is gone.
  const erasure: Effect = {
    type: 'erased',
    what: 'control plane',
    name,
    pin: holderKey(holder),
    note: comebackNote(eviction),
  };
  if (!comeback) return [loss];
  const copied: Effect[] = [
    {
      type: 'access-gained',
      what: 'control plane',
      name,
      who: tenantOf(holder),
      access: `a copy of all the data at ${path}`,
      note: 'It is made from a snapshot, which stays with the keeper. It leaves out bindings of people, and every object that holds a Kubernetes token or a client key.',
    },
    ...accessChanges([], around.entitlementsOf(holder), name),
    ...around.secrets.map((secret): Effect => ({
      type: 'access-gained',
      what: 'Secret object',
      name: secret,
      who: tenantOf(holder),
      access: 'read access',
      note: `Whoever has admin access to ${name} can read these in the copy.`,
    })),
  ];
  return [loss, ...(copy ? copied : [erasure]), ...lifeEffects(undefined, comeback.object, fleet)];
}

function comebackNote({ present, comeback, copy }: Eviction): string {
  if (!comeback) return 'It is not created again, because it is back already or its namespace has gone.';
  const path = pathOf(comeback.object);
  const tool = present && gitOpsToolOf(present);
  return [
    `It comes back ${copy ? 'with a copy' : 'empty'}, on the cluster path ${path} and with a new URL.`,
    tool && `${tool} manages it, so suspend its sync, and commit its new manifest before you resume.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Abandoning changes nothing more, so its plan only says what state that leaves. */
export function abandonEffects(path: string, missing: Ref[]): Effect[] {
  const names = missing.map(keyOf).join(', ');
  const note = `What has been done stays done, and the findings say what is left.${names && ` These were removed and are not created again: ${names}.`}`;
  return [{ type: 'kept', what: 'cluster path', part: 'data', name: path, pin: names, note }];
}
