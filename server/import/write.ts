import { writeEvents } from '@/lib/activity/changes';
import { goesWith } from '@/lib/control-planes/services';
import type { Fleet } from '@/lib/fleet/fleet';
import { importedEffects, type Judgement } from '@/lib/import/judge';
import type { ImportedObject } from '@/lib/import/prepare';
import type { KubeObject } from '@/lib/kube/object';
import type { ReadonlyStore } from '@/lib/kube/store';
import type { Effect } from '@/lib/plan/api';
import type { AnyBlueprint } from '@/lib/schemas/blueprint';
import { ownerReferenceTo } from '@/lib/schemas/control-plane';
import type { ControlPlane, ControlPlaneClass, Endpoint, Registration } from '@/lib/schemas/kplane';
import { saveBlueprint } from '../blueprints/blueprints';
import { saveClass } from '../blueprints/classes';
import { effectsOfBlueprint, effectsOfClass } from '../blueprints/effects';
import type { WriteContext } from '../cluster/cluster';
import { patchGuarded } from '../cluster/guarded';
import { create } from '../control-planes/create';
import { patchControlPlane } from '../control-planes/edit';
import { effectsOfEdit, effectsOfResuming } from '../control-planes/effects';

/** What writing one object does, by the same functions as its form uses. */
export function effectsOfImport(opened: WriteContext, subject: ImportedObject, judgement: Judgement): Effect[] {
  const { fleet, visibility } = opened;
  const { wanted, problems } = judgement;
  switch (subject.kind) {
    case 'ControlPlaneClass':
      return effectsOfClass(opened, subject.previous, wanted as ControlPlaneClass, visibility);
    case 'Blueprint':
    case 'ClusterBlueprint':
      return effectsOfBlueprint(opened, subject.previous, wanted as AnyBlueprint, visibility);
    case 'ControlPlane': {
      const next = wanted as ControlPlane;
      if (subject.previous) return effectsOfEdit(opened, subject.previous, next);
      return [...importedEffects(next, problems, fleet), ...effectsOfResuming(opened, next)];
    }
    case 'ControlPlaneEndpoint':
    case 'ControlPlaneRegistration':
      return [];
  }
}

export function storeFor({ kind }: ImportedObject, fleet: Fleet): ReadonlyStore<KubeObject> {
  const stores = {
    ControlPlaneClass: fleet.classes,
    ClusterBlueprint: fleet.clusterBlueprints,
    Blueprint: fleet.blueprints,
    ControlPlaneEndpoint: fleet.endpoints,
    ControlPlane: fleet.controlPlanes,
    ControlPlaneRegistration: fleet.registrations,
  };
  return stores[kind] as unknown as ReadonlyStore<KubeObject>;
}

/** Hands an object that has been judged to the code that writes its kind. A change is pinned to the version judged. */
export async function write(
  opened: WriteContext,
  subject: ImportedObject,
  { wanted, input, patch = { metadata: {}, spec: {} }, turnsToDestroy }: Judgement,
  options: { dryRun: boolean },
): Promise<KubeObject & { spec: object }> {
  const { actor, fleet } = opened;
  const recorded = <T extends KubeObject>(object: T): T => {
    if (!options.dryRun) actor.record(...writeEvents(subject.resource, subject.previous, object));
    return object;
  };
  switch (subject.kind) {
    case 'ControlPlaneClass': {
      const confirmed = { ...options, confirmDestroy: turnsToDestroy };
      return (await saveClass(opened, wanted as ControlPlaneClass, subject.previous, confirmed)).saved;
    }
    case 'Blueprint':
    case 'ClusterBlueprint':
      return saveBlueprint(opened, wanted as AnyBlueprint, subject.previous, options);
    case 'ControlPlaneEndpoint':
      return recorded(
        await actor.client[subject.previous ? 'update' : 'create'](subject.resource, wanted as Endpoint, options),
      );
    case 'ControlPlaneRegistration': {
      const { resource, object, previous } = subject;
      if (!previous) return recorded(await actor.client.create(resource, withOwner(object, fleet), options));
      return recorded((await patchGuarded(opened, { ...options, resource, patch, read: async () => previous })).object);
    }
    case 'ControlPlane': {
      const { previous } = subject;
      if (input) return recorded(await create(opened, input, options));
      if (!previous) throw new TypeError('A control plane is either created or changed.');
      return recorded((await patchControlPlane(opened, { ...options, patch, read: async () => previous })).object);
    }
  }
}

/** An export drops owners, and a Registration that Planedeck made is meant to go when its control plane does. */
function withOwner(registration: Registration, fleet: Fleet): Registration {
  const { metadata, spec } = registration;
  const owner = fleet.controlPlanes.get({ namespace: metadata.namespace, name: spec.controlPlaneRef.name ?? '' });
  if (!owner?.metadata.uid || !goesWith(registration, owner.metadata)) return registration;
  return { ...registration, metadata: { ...metadata, ownerReferences: [ownerReferenceTo(owner)] } };
}
