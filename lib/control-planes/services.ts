import type { Ref } from '../kube/object';
import { typeMeta } from '../kube/resources';
import { FROM_BLUEPRINT_ANNOTATION } from '../schemas/blueprint-record';
import type { Rendering } from '../schemas/blueprint-template';
import { REGISTRATIONS } from '../schemas/kinds';
import type { Registration } from '../schemas/kplane';

/* The services that a control plane's Registrations ask for. */

/** On a Registration that was made for a control plane's controllers, and that goes when the control plane does. */
export const OWNED_ANNOTATION = 'planedeck.dev/owned';

/** What "with controllers" means. */
const CONTROLLER_SERVICES = ['Controllers', 'Scheduler'] as const;

const isControllerService = (service: string): boolean => CONTROLLER_SERVICES.some((each) => each === service);

/** For a control plane whose blueprint gives it no Registration to ask in. */
export function controllersRegistration({ namespace, name }: Ref): Registration {
  return {
    ...typeMeta(REGISTRATIONS),
    metadata: { name: `${name}-controllers`, namespace, annotations: { [OWNED_ANNOTATION]: 'true' } },
    spec: { controlPlaneRef: { name }, mode: 'Shared', services: [...CONTROLLER_SERVICES] },
  };
}

/** Planedeck made it for a control plane of this name, so it is replaced and deleted with that control plane. */
export function goesWith({ metadata: { annotations = {} }, spec }: Registration, { name }: Pick<Ref, 'name'>): boolean {
  const isMarked = [OWNED_ANNOTATION, FROM_BLUEPRINT_ANNOTATION].some((key) => annotations[key] === 'true');
  return isMarked && spec.controlPlaneRef.name === name;
}

/** What a blueprint gives to a control plane whose creator chose to have controllers, or not to. */
export function withControllers(rendering: Rendering, controllers: boolean | undefined): Rendering {
  const { controlPlane, registration: { metadata = {}, spec = {} } = {} } = rendering;
  const { services: given = [] } = spec;
  if (controllers === undefined || (!controllers && !given.some(isControllerService))) return rendering;
  const services = controllers
    ? [...new Set([...given, ...CONTROLLER_SERVICES])]
    : given.filter((service) => !isControllerService(service));
  return { controlPlane, ...(services.length > 0 && { registration: { metadata, spec: { ...spec, services } } }) };
}
