import type { DraftInput } from '../control-planes/draft';
import { parseDuration } from '../duration';
import { AppError } from '../errors';
import type { Fleet } from '../fleet/fleet';
import { guard } from '../guards/guard';
import { problem, type Problem } from '../guards/problem';
import type { Ref } from '../kube/object';
import { typeMeta } from '../kube/resources';
import type { AnyBlueprint } from '../schemas/blueprint';
import { BLUEPRINT_ANNOTATION, FROM_BLUEPRINT_ANNOTATION, writeRecord } from '../schemas/blueprint-record';
import type { Rendering } from '../schemas/blueprint-template';
import { targetOf } from '../schemas/control-plane';
import { REGISTRATIONS } from '../schemas/kinds';
import type { Registration } from '../schemas/kplane';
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
  const message = `The blueprint "${blueprint.metadata.name}" cannot be used until it is mended. ${fault.message}`;
  throw new AppError('Invalid', message, { field: 'blueprint' });
}

/** A request with a blueprint's settings filled in. What the request itself sets wins. */
export function instantiate(blueprint: AnyBlueprint, variant: string | undefined, request: DraftInput): Instance {
  const { rendering, steps } = renderChecked(blueprint, variant);
  const { metadata, spec } = rendering.controlPlane;
  const record = writeRecord({ ...blueprint.metadata, variant, applied: rendering });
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
  return { input, registration: registrationFor(request, rendering), steps };
}

export const registrationRef = ({ namespace, name }: Ref): Ref => ({ namespace, name: `${name}-services` });

export function registrationFor(controlPlane: Ref, { registration }: Rendering): Registration | undefined {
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

export function isFromBlueprint({ metadata, spec }: Registration, controlPlane: Pick<Ref, 'name'>): boolean {
  return (
    metadata.annotations?.[FROM_BLUEPRINT_ANNOTATION] === 'true' && spec.controlPlaneRef.name === controlPlane.name
  );
}

/** The guards' verdict on a rendered Registration, which may also never replace one that someone wrote. */
export function newRegistrationProblems(object: Registration | undefined, fleet: Fleet): Problem[] {
  if (!object) return [];
  const existing = fleet.registrations.get(object.metadata);
  if (existing && !isFromBlueprint(existing, targetOf(object))) {
    const message = `The blueprint makes a Registration named "${object.metadata.name}", and there is one already.`;
    return [problem('AlreadyExists', 'blueprint', message)];
  }
  return guard({ action: 'create', object }, fleet);
}
