import { OPERATOR_FINALIZER } from '../kplane';
import { isManagedByPlanedeck, keyOf, type KubeObject, type OwnerReference, type Ref } from '../kube/object';
import { typeMeta } from '../kube/resources';
import type { Condition } from './common';
import type { DeletionPolicy } from './enums';
import { CONTROL_PLANES, KPLANE_GROUP } from './kinds';
import type { ControlPlane, ControlPlaneClass, Registration } from './kplane';
import type { EffectivePolicy } from './replies';

/** Set to `managed`, it asks Planedeck for the Endpoint that `endpointRef` names, and for a route. */
export const ENDPOINT_ANNOTATION = 'planedeck.dev/endpoint';
/** When a new kubeconfig was last asked for. The operator does not read it, but reconciles when it changes. */
export const ROTATION_ANNOTATION = 'planedeck.dev/credentials-requested-at';
/** A tenant sets this to ask for a copy of the data when its control plane has to leave a shared path. */
export const COPY_REQUEST_ANNOTATION = 'planedeck.dev/copy-requested';

export function pathOf({ spec, metadata }: ControlPlane): string {
  return spec.virtual?.clusterPath || metadata.name;
}

/** The control plane that a Registration is for. */
export function targetOf({ metadata: { namespace }, spec }: Registration): Ref {
  return { namespace, name: spec.controlPlaneRef.name ?? '' };
}

export function endpointKeyOf({ metadata, spec }: ControlPlane | Registration): string | undefined {
  return spec.endpointRef && keyOf({ ...metadata, name: spec.endpointRef.name });
}

export function wantsManagedEndpoint({ metadata }: ControlPlane): boolean {
  return metadata.annotations?.[ENDPOINT_ANNOTATION] === 'managed';
}

export function hasOperatorFinalizer({ metadata }: ControlPlane): boolean {
  return metadata.finalizers?.includes(OPERATOR_FINALIZER) ?? false;
}

export function readyCondition({ status }: { status?: { conditions?: Condition[] } }): Condition | undefined {
  return status?.conditions?.find(({ type }) => type === 'Ready');
}

/** The operator has reported on an earlier spec, and not on this one. */
export function isEditUnreported({ metadata, status }: ControlPlane): boolean {
  return (status?.observedGeneration ?? Infinity) < (metadata.generation ?? 0);
}

export function effectivePolicy({ spec }: ControlPlane, itsClass: ControlPlaneClass | undefined): EffectivePolicy {
  if (spec.deletionPolicy) return { policy: spec.deletionPolicy, source: 'own' };
  if (itsClass?.spec.deletionPolicy) return { policy: itsClass.spec.deletionPolicy, source: 'class' };
  return { policy: 'Retain', source: 'default' };
}

/** Any fleet, or any view of one. */
type Classes = { classOf(controlPlane: ControlPlane): ControlPlaneClass | undefined };

export function policyOf(controlPlane: ControlPlane, fleet: Classes): DeletionPolicy {
  return effectivePolicy(controlPlane, fleet.classOf(controlPlane)).policy;
}

export function ownerReferenceTo({ metadata }: ControlPlane): OwnerReference {
  return { ...typeMeta(CONTROL_PLANES), name: metadata.name, uid: metadata.uid ?? '', controller: true };
}

/** A restore drops ownerReferences, so an Endpoint or a route that Planedeck made is also known by its name. */
export function ownerNameOf(object: KubeObject): string | undefined {
  const { name, ownerReferences = [] } = object.metadata;
  if (ownerReferences.length === 0 && isManagedByPlanedeck(object))
    return /^(.+)-(?:route|endpoint(?:-[0-9a-f]{8})?)$/.exec(name)?.[1];
  return ownerReferences.find(
    ({ apiVersion, kind }) => kind === CONTROL_PLANES.kind && apiVersion.startsWith(`${KPLANE_GROUP}/`),
  )?.name;
}

/** By name and not by UID, so that what an earlier control plane of this name left behind counts as its own. */
export function isOwnedBy(object: KubeObject, owner: Ref): boolean {
  return ownerNameOf(object) === owner.name && (!owner.namespace || owner.namespace === object.metadata.namespace);
}

export function kubeconfigFileName({ namespace, name }: Ref): string {
  return `${namespace ? `${namespace}_` : ''}${name}.kubeconfig`;
}

/** Whether an object is in a control plane's namespace and no control plane owns it, as with one written by hand. */
export function isWrittenBeside(object: KubeObject, { namespace }: Ref): boolean {
  return ownerNameOf(object) === undefined && object.metadata.namespace === namespace;
}
