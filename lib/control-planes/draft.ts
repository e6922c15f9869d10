import { endpointName } from '../endpoints/managed';
import { choosePath, emptyPath } from '../fleet/choose-path';
import { withDefaultClass } from '../fleet/class-choice';
import type { Fleet } from '../fleet/fleet';
import { guard, type CreateRights } from '../guards/guard';
import { problem, type Problem } from '../guards/problem';
import { LABEL_LIMIT } from '../kube/dns';
import { isManagedByPlanedeck, type Ref } from '../kube/object';
import { typeMeta } from '../kube/resources';
import { hash8 } from '../names/parts';
import { ENDPOINT_ANNOTATION, isOwnedBy } from '../schemas/control-plane';
import { CONTROL_PLANES } from '../schemas/kinds';
import type { ControlPlane } from '../schemas/kplane';
import { EXPIRY_ANNOTATION, expiryAfter, withClassLifetime } from '../schemas/lifetime';
import type { CreateRequest } from './requests';

export interface DraftInput extends CreateRights, Omit<CreateRequest, 'blueprint'> {
  namespace: string;
  annotations?: Record<string, string>;
  /** Further fields, from a blueprint or a manifest. With an `endpointRef` among them, no endpoint is managed. */
  spec?: ControlPlane['spec'];
}

export interface Draft {
  object: ControlPlane;
  problems: Problem[];
}

/** The object that a create would write, and what the guards say of it. */
export function draftControlPlane(input: DraftInput, fleet: Fleet): Draft {
  const { namespace, name, className, deletionPolicy, labels, spec = {}, platformAdmin, reattach, keepsClass } = input;
  const added = {
    ...(!spec.endpointRef && { [ENDPOINT_ANNOTATION]: 'managed' }),
    ...(input.expiresIn && { [EXPIRY_ANNOTATION]: expiryAfter(input.expiresIn) }),
  };
  const annotations = Object.keys(added).length > 0 ? { ...input.annotations, ...added } : input.annotations;
  const ref = { namespace, name };
  const clusterPath = input.clusterPath ?? (input.fromSnapshot ? emptyPath : choosePath)(ref, fleet).value;
  const asked: ControlPlane = {
    ...typeMeta(CONTROL_PLANES),
    metadata: { name, namespace, labels, annotations },
    spec: {
      ...spec,
      mode: spec.mode ?? 'Virtual',
      classRef: className ? { name: className } : undefined,
      deletionPolicy,
      endpointRef: spec.endpointRef ?? { name: freeEndpointName(ref, clusterPath, fleet) },
      virtual: { ...spec.virtual, clusterPath },
    },
  };
  const classed = keepsClass ? asked : withDefaultClass(asked, fleet);
  const object = withClassLifetime(classed, fleet.classOf(classed));
  const problems = guard({ action: 'create', object, platformAdmin, reattach, keepsClass }, fleet);
  if (!input.fromSnapshot || !problems.some(({ code }) => code === 'RetainedData')) return { object, problems };
  const message = 'A clone starts empty, and this cluster path holds retained data. Leave the path out.';
  return { object, problems: [problem('RetainedData', 'clusterPath', message)] };
}

/** The kplane CLI leaves `<name>-endpoint` behind when its control plane goes, still naming the old path. */
export function freeEndpointName(ref: Ref, clusterPath: string, fleet: Fleet): string {
  const usual = endpointName(ref.name);
  const existing = fleet.endpoints.get({ namespace: ref.namespace, name: usual });
  return !existing || (isManagedByPlanedeck(existing) && isOwnedBy(existing, ref))
    ? usual
    : `${usual}-${hash8(clusterPath)}`;
}

const MENDED_BY_RENAMING: readonly Problem['code'][] = ['AlreadyExists', 'ManagementNamespaceShared', 'HostnameShared'];
const SUGGESTIONS_TRIED = 50;

export function isNameCollision({ code }: Pick<Problem, 'code'>): boolean {
  return MENDED_BY_RENAMING.includes(code);
}

/** The nearest name that raises no problem at all, if there is one. */
export function suggestName(input: DraftInput, fleet: Fleet): string | undefined {
  for (let number = 2; number < SUGGESTIONS_TRIED; number++) {
    const suffix = `-${number}`;
    const name = input.name.slice(0, LABEL_LIMIT - suffix.length).replace(/-+$/, '') + suffix;
    if (draftControlPlane({ ...input, name }, fleet).problems.length === 0) return name;
  }
  return undefined;
}
