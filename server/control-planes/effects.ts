import { accessChanges } from '@/lib/access/effects';
import { claimRef, holderKey, type Holder } from '@/lib/claims/claim';
import { ownsItsData } from '@/lib/control-planes/deletion';
import {
  addonEffects,
  createEffects,
  deletionEffects,
  earlierHolderOf,
  lifeEffects,
} from '@/lib/control-planes/effects';
import { schedulesOf, type SourcedSchedule } from '@/lib/fleet/schedules';
import type { Subject } from '@/lib/kube/core';
import { keyOf, type Ref } from '@/lib/kube/object';
import { ROLE_BINDINGS } from '@/lib/kube/resources';
import type { Effect } from '@/lib/plan/api';
import { permission } from '@/lib/rbac/permissions';
import { subjectKey } from '@/lib/rbac/subjects';
import { pathOf, policyOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { isDestroyed, keptUntil } from '@/lib/snapshots/destroyed';
import { snapshotErasures } from '@/lib/snapshots/effects';
import type { ContentsJournal } from '@/lib/snapshots/journal';
import { erasedByChange } from '@/lib/snapshots/required';
import { isUpload } from '@/lib/snapshots/uploads';
import type { WriteContext } from '../cluster/cluster';
import { usableSnapshot } from '../snapshots/find';

/** What an edit does to a control plane's life, and the snapshots that a change to its schedules erases. */
export function effectsOfEdit(opened: WriteContext, previous: ControlPlane, next: ControlPlane): Effect[] {
  const { fleet } = opened;
  const life = [...lifeEffects(previous, next, fleet), ...addonEffects(previous, next, fleet)];
  if (!ownsItsData(previous, fleet)) return life;
  return [...life, ...scheduleErasures(opened, schedulesOf(previous, fleet), next)];
}

/** Retained data brings its snapshots along, and the schedules of whatever takes it up may keep fewer of them. */
export function effectsOfResuming(opened: WriteContext, object: ControlPlane): Effect[] {
  return earlierHolderOf(object, opened.fleet) ? scheduleErasures(opened, [], object) : [];
}

function scheduleErasures({ fleet, services }: WriteContext, before: SourcedSchedule[], next: ControlPlane): Effect[] {
  const journals = (): ContentsJournal[] => services.snapshots.on(pathOf(next));
  return snapshotErasures(erasedByChange(before, schedulesOf(next, fleet), journals, Date.now()), []);
}

/** What a deletion does to a control plane's data and to its snapshots. */
export function effectsOfDeletion(
  { fleet, services }: WriteContext,
  controlPlane: ControlPlane,
  eraseSnapshots = false,
): Effect[] {
  const snapshots = services.snapshots;
  const effects = deletionEffects(controlPlane, fleet);
  if (!ownsItsData(controlPlane, fleet)) return effects;
  const existing = snapshots.keptOn(pathOf(controlPlane));
  if (eraseSnapshots) return [...effects, ...snapshotErasures(existing, [])];
  if (!snapshots.isOn && existing.length === 0) return effects;

  // This is said even if there is none yet, since one may be taken before the deletion is confirmed.
  const { metadata } = controlPlane;
  const policy = policyOf(controlPlane, fleet);
  const kept: Effect = {
    type: 'kept',
    what: 'control plane',
    part: 'snapshots',
    name: keyOf(metadata),
    pin: metadata.uid,
  };
  const note =
    existing.length > 0
      ? undefined
      : `There are none so far${policy === 'Destroy' ? ', so nothing can be recovered unless one is taken first' : ''}.`;
  return [...effects, { ...kept, at: policy === 'Destroy' ? keptUntil({}) : undefined, note }];
}

/** Where the data that a new control plane starts with comes from. */
interface Origin {
  holder: Holder;
  /** A right that is limited to the holder's name no longer reaches the data. */
  isTenantWide?: boolean;
  /** Known to Planedeck alone, so that nobody can test a guess at a hidden name against the confirmation. */
  salt: string;
}

/** What creating this control plane does, including who can then read data that they could not read before. */
export async function effectsOfCreate(
  opened: WriteContext,
  object: ControlPlane,
  fromSnapshot?: string,
): Promise<Effect[]> {
  const { fleet } = opened;
  const origin = await originOf(opened, object, fromSnapshot);
  return [
    ...createEffects(object, fleet),
    ...effectsOfResuming(opened, object),
    ...(origin ? await newReaders(opened, origin, object.metadata) : []),
  ];
}

async function originOf(
  opened: WriteContext,
  object: ControlPlane,
  fromSnapshot?: string,
): Promise<Origin | undefined> {
  const { fleet } = opened;
  if (fromSnapshot) {
    const { snapshot, home } = await usableSnapshot(opened, fromSnapshot, 'fromSnapshot');
    const isTenantWide = isUpload(snapshot) || isDestroyed(snapshot.clusterPath, fleet);
    return { holder: home, isTenantWide, salt: snapshot.file?.sha256 ?? '' };
  }
  const holder = earlierHolderOf(object, fleet);
  if (!holder || holderKey(holder) === holderKey(fleet.claims.holderFor(object.metadata))) return undefined;
  return { holder, salt: fleet.claimRecords.get(claimRef(pathOf(object)))?.metadata.uid ?? '' };
}

async function newReaders({ actor, fleet, services }: WriteContext, origin: Origin, target: Ref): Promise<Effect[]> {
  const { holder, isTenantWide, salt } = origin;
  const isStillThere = holderKey(holder) === holderKey(fleet.claims.holderFor(holder));
  const maySee = ({ namespace }: Ref): Promise<boolean> => actor.can(permission('list', ROLE_BINDINGS, { namespace }));
  const [before, after, isAdmin, ...seesMembers] = await Promise.all([
    services.entitlements.into(isStillThere ? holder : { name: holder.name }, true),
    services.entitlements.into(target, true),
    actor.isPlatformAdmin(),
    maySee(holder),
    maySee(target),
  ]);
  // Who is missing from the list shows who has access to the original, so naming anyone takes both rights.
  const nameable = after.filter(({ namespace }) => isAdmin || (namespace && seesMembers.every(Boolean)));
  const keys = new Set(nameable.map(({ subject }) => subjectKey(subject)));
  const hadAccess = before.filter(({ only }) => !(isTenantWide && only));
  return accessChanges(hadAccess, after, keyOf(target))
    .filter(({ type }) => type === 'access-gained')
    .map(({ who, ...effect }) => {
      const key = who ? subjectKey(who as Subject) : '';
      const note =
        effect.access === 'admin access' ? "They can read its Secrets, and cannot read the original's." : undefined;
      return keys.has(key) ? { ...effect, who, note } : { ...effect, note, pin: `${salt} ${key}` };
    });
}
