import { isTurnToDestroy } from '../control-planes/deletion';
import type { Fleet } from '../fleet/fleet';
import { guard } from '../guards/guard';
import type { Problem } from '../guards/problem';
import { sortedJson } from '../json';
import { labelChanges } from '../kube/label-text';
import { mergePatched } from '../kube/merge-patch';
import { contains, type ObjectMeta } from '../kube/object';
import { hash8 } from '../names/parts';
import { BLUEPRINT_ANNOTATION, writeRecord, type BlueprintRecord } from '../schemas/blueprint-record';
import type { Rendering } from '../schemas/blueprint-template';
import type { ControlPlane, Registration } from '../schemas/kplane';
import { isFromBlueprint, newRegistrationProblems, registrationFor, registrationRef } from './instance';

export interface Changes {
  metadata: Record<'labels' | 'annotations', Record<string, string | null>>;
  spec: object;
}

export interface UpdatePlan {
  /** Names what the user was shown, so that nothing else can be applied in its place. */
  revision: string;
  controlPlane: { before: ControlPlane; after: ControlPlane; changes: Changes };
  /** Made without `before`, removed without `after`, and otherwise patched. */
  registration: { before?: Registration; after?: Registration; changes?: Changes };
  /** False when the blueprint is as it was, and only its Registration is missing. */
  blueprintChanged: boolean;
  turnsToDestroy: boolean;
  problems: Problem[];
}

type Shaped = { metadata: Pick<ObjectMeta, 'labels' | 'annotations'>; spec: object };
const NOTHING: Shaped = { metadata: {}, spec: {} };

/** The merge patch from one rendering to another. It names no field on which they agree. */
function changesBetween(before: Shaped = NOTHING, after: Shaped = NOTHING): Changes {
  const [was, now] = [before.spec, after.spec] as [Record<string, unknown>, Record<string, unknown>];
  const changed = Object.keys({ ...was, ...now }).filter((field) => !isSame(was[field], now[field]));
  return {
    metadata: {
      labels: labelChanges(before.metadata.labels ?? {}, after.metadata.labels ?? {}),
      annotations: labelChanges(before.metadata.annotations ?? {}, after.metadata.annotations ?? {}),
    },
    spec: Object.fromEntries(changed.map((field) => [field, now[field] ?? null])),
  };
}

const isSame = (a: unknown, b: unknown): boolean => contains(a, b) && contains(b, a);

function ownRegistration({ metadata }: ControlPlane, fleet: Fleet): Registration | undefined {
  const found = fleet.registrations.get(registrationRef(metadata));
  return found && isFromBlueprint(found, metadata) ? found : undefined;
}

/** The blueprint now gives something else, or the Registration that it gives is missing. */
export function isOutOfDate(controlPlane: ControlPlane, applied: Rendering, wanted: Rendering, fleet: Fleet): boolean {
  return outOfDateTest(wanted, fleet)(controlPlane, applied);
}

/** The same for many. Most users of a variant hold the very same record, so each text is compared once. */
export function outOfDateTest(wanted: Rendering, fleet: Fleet): (user: ControlPlane, applied: Rendering) => boolean {
  const differs = new Map<string | undefined, boolean>();
  return (user, applied) => {
    const text = user.metadata.annotations?.[BLUEPRINT_ANNOTATION];
    if (!differs.has(text)) differs.set(text, !isSame(applied, wanted));
    return differs.get(text) || (wanted.registration !== undefined && !ownRegistration(user, fleet));
  };
}

export function planUpdate(before: ControlPlane, record: BlueprintRecord, wanted: Rendering, fleet: Fleet): UpdatePlan {
  const changes = changesBetween(record.applied.controlPlane, wanted.controlPlane);
  changes.metadata.annotations[BLUEPRINT_ANNOTATION] = writeRecord({ ...record, applied: wanted });
  const after = mergePatched(before, changes);
  const turnsToDestroy = isTurnToDestroy(before, after, fleet);

  const registration = planRegistration(before, record.applied, wanted, fleet);
  const { before: previous, after: object } = registration;
  const problems = [
    ...guard({ action: 'update', object: after, previous: before }, fleet),
    ...(object && previous
      ? guard({ action: 'update', object, previous }, fleet)
      : newRegistrationProblems(object, fleet)),
  ];
  const revision = hash8(sortedJson([before.metadata.uid, changes, turnsToDestroy]));
  return {
    revision,
    controlPlane: { before, after, changes },
    registration,
    blueprintChanged: !isSame(record.applied, wanted),
    turnsToDestroy,
    problems,
  };
}

function planRegistration(
  controlPlane: ControlPlane,
  applied: Rendering,
  wanted: Rendering,
  fleet: Fleet,
): UpdatePlan['registration'] {
  const before = ownRegistration(controlPlane, fleet);
  const [was, now] = [applied, wanted].map((rendering) => registrationFor(controlPlane.metadata, rendering));
  if (!before || !now) return { before, after: now };
  const changes = changesBetween(was, now);
  const isEmpty = [changes.spec, ...Object.values(changes.metadata)].every((part) => Object.keys(part).length === 0);
  return isEmpty ? {} : { before, after: mergePatched(before, changes), changes };
}
