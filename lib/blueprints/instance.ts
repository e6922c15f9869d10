import { isTurnToDestroy } from '../control-planes/deletion';
import type { DraftInput } from '../control-planes/draft';
import { controllersRegistration, goesWith, withControllers } from '../control-planes/services';
import { parseDuration } from '../duration';
import { AppError } from '../errors';
import { withDefaultClass } from '../fleet/class-choice';
import type { Fleet } from '../fleet/fleet';
import { guard } from '../guards/guard';
import { problem, type Problem } from '../guards/problem';
import { sortedJson } from '../json';
import { labelChanges } from '../kube/label-text';
import { mergePatched } from '../kube/merge-patch';
import { contains, type ObjectMeta, type Ref } from '../kube/object';
import { typeMeta } from '../kube/resources';
import { hash8 } from '../names/parts';
import type { AnyBlueprint } from '../schemas/blueprint';
import {
  BLUEPRINT_ANNOTATION,
  FROM_BLUEPRINT_ANNOTATION,
  recordOf,
  writeRecord,
  type BlueprintRecord,
} from '../schemas/blueprint-record';
import type { Rendering } from '../schemas/blueprint-template';
import { targetOf } from '../schemas/control-plane';
import { REGISTRATIONS } from '../schemas/kinds';
import type { ControlPlane, Registration } from '../schemas/kplane';
import { PROTECTED_ANNOTATION } from '../schemas/lifetime';
import { offeredProblems } from './check';
import { render, resolveVariant, type PatchStep } from './render';

export interface Instance {
  /** For the same code as a plain create. */
  input: DraftInput;
  registration?: Registration;
  steps: PatchStep[];
}

export function renderChecked(blueprint: AnyBlueprint, variant: string | undefined): ReturnType<typeof render> {
  const [fault] = offeredProblems(blueprint);
  if (!fault) return render(blueprint.spec, variant);
  const message = `The blueprint "${blueprint.metadata.name}" cannot be used until it is fixed. ${fault.message}`;
  throw new AppError('Invalid', message, { field: 'blueprint' });
}

/** A request with a blueprint's settings filled in. What the request itself sets wins. */
export function instantiate(blueprint: AnyBlueprint, variant: string | undefined, request: DraftInput): Instance {
  const { rendering, steps } = renderChecked(blueprint, variant);
  const { metadata, spec } = rendering.controlPlane;
  // Where the blueprint has no Registration to add them to, they get one that is none of its business.
  const controllers = request.controllers && !rendering.registration ? undefined : request.controllers;
  const record = writeRecord({ ...blueprint.metadata, variant, applied: rendering, controllers });
  // These two apply at creation alone: an update must neither restart the clock nor lift a protection.
  const { lifetime = '', protected: protects } = resolveVariant(blueprint.spec, variant);
  const input: DraftInput = {
    ...request,
    className: request.className ?? spec.classRef?.name,
    deletionPolicy: request.deletionPolicy ?? spec.deletionPolicy,
    labels: (request.labels ?? metadata.labels) && { ...metadata.labels, ...request.labels },
    expiresIn: request.expiresIn ?? parseDuration(lifetime),
    annotations: {
      ...metadata.annotations,
      ...(protects && { [PROTECTED_ANNOTATION]: 'true' }),
      [BLUEPRINT_ANNOTATION]: record,
    },
    spec: { mode: spec.mode },
  };
  return { input, registration: registrationFor(request, withControllers(rendering, controllers)), steps };
}

/** Gives controllers a Registration of their own, if the request asks for them and nothing else does. */
export function withOwnRegistration(instance: Instance, fleet: Pick<Fleet, 'registrationsOf'>): Instance {
  const { input, registration } = instance;
  if (registration || !input.controllers) return instance;
  // One that someone wrote outlives a deletion, and serves the next control plane of that name.
  const isAskedFor = fleet
    .registrationsOf(input)
    .some((each) => !goesWith(each, input) && each.spec.services?.includes('Controllers'));
  return isAskedFor ? instance : { ...instance, registration: controllersRegistration(input) };
}

const registrationRef = ({ namespace, name }: Ref): Ref => ({ namespace, name: `${name}-services` });

function registrationFor(controlPlane: Ref, { registration }: Rendering): Registration | undefined {
  if (!registration) return undefined;
  const { metadata, spec } = registration;
  const { namespace, name } = registrationRef(controlPlane);
  const secret = spec.kubeconfigSecretRef;
  const annotations = { ...metadata.annotations, [FROM_BLUEPRINT_ANNOTATION]: 'true' };
  return {
    ...typeMeta(REGISTRATIONS),
    metadata: { name, namespace, labels: metadata.labels, annotations },
    spec: {
      controlPlaneRef: { name: controlPlane.name },
      ...spec,
      kubeconfigSecretRef: secret && { name: secret.name, namespace: secret.namespace ?? namespace },
    },
  };
}

function isFromBlueprint({ metadata, spec }: Registration, controlPlane: Pick<Ref, 'name'>): boolean {
  return (
    metadata.annotations?.[FROM_BLUEPRINT_ANNOTATION] === 'true' && spec.controlPlaneRef.name === controlPlane.name
  );
}

/** The guards' verdict on a rendered Registration, which may also never replace one that someone wrote. */
export function newRegistrationProblems(object: Registration | undefined, fleet: Fleet): Problem[] {
  if (!object) return [];
  const existing = fleet.registrations.get(object.metadata);
  if (!existing || goesWith(existing, targetOf(object))) return guard({ action: 'create', object }, fleet);
  const field = registrationField(object);
  const taken = `a Registration named "${object.metadata.name}", and there is one already`;
  const message =
    field === 'blueprint'
      ? `The blueprint makes ${taken}.`
      : `Its controllers need ${taken}. Choose another name, or create it without controllers.`;
  return [problem('AlreadyExists', field, message)];
}

/** The field of a create that a new Registration comes from. */
export function registrationField(object: Registration): 'blueprint' | 'controllers' {
  return isFromBlueprint(object, targetOf(object)) ? 'blueprint' : 'controllers';
}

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
    if (differs.get(text)) return true;
    const { registration } = withControllers(wanted, recordOf(user)?.controllers);
    return registration !== undefined && !ownRegistration(user, fleet);
  };
}

export function planUpdate(before: ControlPlane, record: BlueprintRecord, wanted: Rendering, fleet: Fleet): UpdatePlan {
  const changes = changesBetween(record.applied.controlPlane, wanted.controlPlane);
  changes.metadata.annotations[BLUEPRINT_ANNOTATION] = writeRecord({ ...record, applied: wanted });
  const patched = mergePatched(before, changes);
  // Only where the blueprint stops naming a class. A control plane that never had one stays as it is.
  const after = before.spec.classRef?.name ? withDefaultClass(patched, fleet) : patched;
  if (after !== patched) changes.spec = { ...changes.spec, classRef: after.spec.classRef };
  const turnsToDestroy = isTurnToDestroy(before, after, fleet);

  const registration = planRegistration(before, record, wanted, fleet);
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
  { applied, controllers }: BlueprintRecord,
  wanted: Rendering,
  fleet: Fleet,
): UpdatePlan['registration'] {
  const before = ownRegistration(controlPlane, fleet);
  const [was, now] = [applied, wanted].map((rendering) =>
    registrationFor(controlPlane.metadata, withControllers(rendering, controllers)),
  );
  if (!before || !now) return { before, after: now };
  const changes = changesBetween(was, now);
  const isEmpty = [changes.spec, ...Object.values(changes.metadata)].every((part) => Object.keys(part).length === 0);
  return isEmpty ? {} : { before, after: mergePatched(before, changes), changes };
}
