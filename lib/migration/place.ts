import { keyOf } from '../kube/object';
import { isControlPlane, isEndpoint, isRegistration, type TenantObject } from './layout';
import type { Placement } from './relocate';
import type { ScopeBody } from './requests';

export interface Placed {
  placements: Placement[];
  /** Control planes that were given no namespace. */
  unassigned: TenantObject[];
  /** Endpoints and Registrations that no control plane leads anywhere. */
  unused: TenantObject[];
}

/** A name such as `constructor` is a valid control plane, and must not be found on the prototype. */
function assignedTo({ assignments = {}, defaultNamespace }: ScopeBody, name: string): string | undefined {
  return Object.hasOwn(assignments, name) ? assignments[name] : defaultNamespace;
}

class Homes {
  private readonly byName = new Map<string, Set<string>>();

  add(name: string | undefined, namespaces: string[]): void {
    if (!name) return;
    const homes = this.byName.get(name) ?? new Set();
    for (const namespace of namespaces) homes.add(namespace);
    this.byName.set(name, homes);
  }

  of(name = ''): string[] {
    return [...(this.byName.get(name) ?? [])].sort();
  }
}

/**
 * Gives every object a namespace. A Registration follows its control plane, and an Endpoint goes wherever something
 * refers to it. Objects of a kind that was already swapped by hand stay where they are.
 */
export function place(objects: TenantObject[], assignment: ScopeBody): Placed {
  const placed: Placed = { placements: [], unassigned: [], unused: [] };
  const controlPlaneHomes = new Homes();
  const endpointHomes = new Homes();

  const put = (object: TenantObject, wanted: string[]): string[] => {
    const { namespace } = object.metadata;
    if (!namespace && wanted.length === 0) placed.unused.push(object);
    const namespaces = wanted.length > 0 ? wanted : [namespace ?? assignment.defaultNamespace ?? 'default'];
    placed.placements.push({ object, namespaces });
    return namespaces;
  };

  for (const object of objects.filter(isControlPlane)) {
    const { name, namespace = assignedTo(assignment, name) } = object.metadata;
    if (!namespace) placed.unassigned.push(object);
    const homes = put(object, [namespace ?? 'default']);
    controlPlaneHomes.add(name, homes);
    endpointHomes.add(object.spec.endpointRef?.name, homes);
  }
  for (const object of objects.filter(isRegistration)) {
    const homes = put(object, object.metadata.namespace ? [] : controlPlaneHomes.of(object.spec.controlPlaneRef.name));
    endpointHomes.add(object.spec.endpointRef?.name, homes);
  }

  const endpoints = objects.filter(isEndpoint);
  const existing = new Set(endpoints.map(({ metadata }) => keyOf(metadata)));
  const namesakes = new Homes();
  for (const { metadata } of endpoints) namesakes.add(metadata.name, [metadata.namespace ?? '']);
  for (const object of endpoints) {
    const { name, namespace } = object.metadata;
    const lacking = endpointHomes.of(name).filter((home) => !existing.has(keyOf({ namespace: home, name })));
    if (!namespace) put(object, lacking);
    // Among several of one name there is no telling which was meant, and the wrong one leads to another's data.
    else put(object, namesakes.of(name).length === 1 ? [namespace, ...lacking] : []);
  }
  return placed;
}
