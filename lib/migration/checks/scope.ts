import type { z } from 'zod';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '../../schemas/kinds';
import { controlPlaneSchema, endpointSchema, registrationSchema } from '../../schemas/kplane';
import { splitByScope } from '../../schemas/scope';
import type { Issue } from '../api';
import { issue } from '../issue';
import { idOf, isControlPlane, TENANT_RESOURCES, without, type Transition } from '../layout';
import type { Assignment, Placed } from '../place';
import type { Survey } from '../survey';

export function crdChecks({ crds }: Survey): Issue[] {
  const legacy = crds.filter(({ spec }) => spec.scope === 'Cluster');
  const foreign = legacy.filter(({ spec }) =>
    spec.versions.some(({ name, served, storage }) => (name === CONTROL_PLANES.version ? !served : storage)),
  );
  return [
    ...issue('NothingToMigrate', legacy.length > 0 ? [] : TENANT_RESOURCES.map(({ kind }) => kind)),
    ...issue(
      'CrdBeingDeleted',
      crds.filter(({ metadata }) => metadata.deletionTimestamp).map(({ metadata }) => metadata.name),
    ),
    ...issue(
      'UnknownCrdVersion',
      foreign.map(({ metadata }) => metadata.name),
    ),
  ];
}

export function assignmentChecks({ objects }: Survey, { assignments = {} }: Assignment, placed: Placed): Issue[] {
  const names = new Set(
    objects.flatMap((object) => (isControlPlane(object) && !object.metadata.namespace ? object.metadata.name : [])),
  );
  const hidden = placed.placements.filter(
    ({ object, namespaces }) => isControlPlane(object) && !object.metadata.namespace && namespaces[0] !== 'default',
  );
  return [
    ...issue(
      'Unassigned',
      placed.unassigned.map(({ metadata }) => metadata.name),
    ),
    ...issue(
      'UnknownName',
      Object.keys(assignments).filter((name) => !names.has(name)),
    ),
    ...issue(
      'HiddenFromCli',
      hidden.map(({ object }) => object.metadata.name),
    ),
    ...issue('Unreferenced', placed.unused.map(idOf)),
  ];
}

const SCHEMAS: Record<string, z.ZodType> = {
  [CONTROL_PLANES.kind]: controlPlaneSchema,
  [ENDPOINTS.kind]: endpointSchema,
  [REGISTRATIONS.kind]: registrationSchema,
};

/** Fields that are marked as making sense only cluster-wide. Status is left out, since the operator writes it anew. */
export function outwardChecks({ from, to }: Transition): Issue[] {
  const fields = without(to.objects, from.objects).flatMap((object) => {
    const schema = SCHEMAS[object.kind ?? ''];
    return (schema ? splitByScope(schema, { spec: object.spec }, 'Namespaced').foreign : [])
      .filter(({ value }) => value !== '' && value !== object.metadata.namespace)
      .map(({ path, value }) => `${idOf(object)}: ${path} is ${String(value)}`);
  });
  return issue('PointsOutsideNamespace', fields);
}
