import { isFromBlueprint } from '@/lib/blueprints/instance';
import { ownerReferenceTo } from '@/lib/schemas/control-plane';
import type { Fleet } from '@/lib/fleet/fleet';
import type { Judgement } from '@/lib/import/judge';
import type { ImportedObject } from '@/lib/import/prepare';
import type { KubeObject } from '@/lib/kube/object';
import type { Store } from '@/lib/kube/store';
import type { AnyBlueprint } from '@/lib/schemas/blueprint';
import type { ControlPlaneClass, Endpoint, Registration } from '@/lib/schemas/kplane';
import { saveBlueprint } from '../blueprints/write';
import { saveClass } from '../classes/commands';
import { patchGuarded } from '../cluster/guarded-patch';
import { create } from '../control-planes/create';
import { patchControlPlane } from '../control-planes/patch';
import type { Context } from '../http/operation';

export function storeFor({ kind }: ImportedObject, fleet: Fleet): Store<KubeObject> {
  const stores = {
    ControlPlaneClass: fleet.classes,
    ClusterBlueprint: fleet.clusterBlueprints,
    Blueprint: fleet.blueprints,
    ControlPlaneEndpoint: fleet.endpoints,
    ControlPlane: fleet.controlPlanes,
    ControlPlaneRegistration: fleet.registrations,
  };
  return stores[kind] as unknown as Store<KubeObject>;
}

/** Hands an object that has been judged to the code that writes its kind. A change is pinned to the version judged. */
export async function write(
  context: Context,
  fleet: Fleet,
  subject: ImportedObject,
  { wanted, input, patch = { metadata: {}, spec: {} }, turnsToDestroy }: Judgement,
  options: { dryRun: boolean },
): Promise<KubeObject & { spec: object }> {
  const { caller } = context;
  switch (subject.kind) {
    case 'ControlPlaneClass': {
      const confirmed = { ...options, confirmDestroy: turnsToDestroy };
      return (await saveClass(context, fleet, wanted as ControlPlaneClass, subject.previous, confirmed)).saved;
    }
    case 'Blueprint':
    case 'ClusterBlueprint':
      return saveBlueprint(context, fleet, wanted as AnyBlueprint, subject.previous, options);
    case 'ControlPlaneEndpoint':
      return caller.client[subject.previous ? 'update' : 'create'](subject.resource, wanted as Endpoint, options);
    case 'ControlPlaneRegistration': {
      const { resource, object, previous } = subject;
      if (!previous) return caller.client.create(resource, withOwner(object, fleet), options);
      return patchGuarded(caller, fleet, { ...options, resource, patch, read: async () => previous });
    }
    case 'ControlPlane': {
      const { previous } = subject;
      if (input) return create(context, fleet, input, options);
      if (!previous) throw new TypeError('A control plane is either created or changed.');
      return patchControlPlane(context, fleet, { ...options, patch, read: async () => previous });
    }
  }
}

/** An export drops owners, and a blueprint's Registration is meant to go when its control plane does. */
function withOwner(registration: Registration, fleet: Fleet): Registration {
  const { metadata, spec } = registration;
  const owner = fleet.controlPlanes.get({ namespace: metadata.namespace, name: spec.controlPlaneRef.name ?? '' });
  if (!owner?.metadata.uid || !isFromBlueprint(registration, owner.metadata)) return registration;
  return { ...registration, metadata: { ...metadata, ownerReferences: [ownerReferenceTo(owner)] } };
}
