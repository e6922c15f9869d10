import type { z } from 'zod';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '../../schemas/kinds';
import { controlPlaneSchema, endpointSchema, registrationSchema } from '../../schemas/kplane';
import { splitByScope } from '../../schemas/scope';
import type { Issue } from '../api';
import { issue } from '../issue';
import {
  clusterScoped,
  idOf,
  isControlPlane,
  nameOf,
  TENANT_RESOURCES,
  without,
  type TenantObject,
  type Transition,
} from '../layout';
import type { Placed } from '../place';
import type { ScopeBody } from '../requests';
import type { Survey } from '../survey';

export function crdChecks({ crds }: Survey): Issue[] {
  const legacy = clusterScoped(crds);
  const foreign = legacy.filter(({ spec }) =>
    spec.versions.some(({ name, served, storage }) => (name === CONTROL_PLANES.version ? !served : storage)),
  );
  return [
    ...issue('NothingToMigrate', legacy.length > 0 ? [] : TENANT_RESOURCES.map(({ kind }) => kind)),
    ...issue('CrdBeingDeleted', crds.filter(({ metadata }) => metadata.deletionTimestamp).map(nameOf)),
    ...issue('UnknownCrdVersion', foreign.map(nameOf)),
  ];
}

export function assignmentChecks({ objects }: Survey, { assignments = {} }: ScopeBody, placed: Placed): Issue[] {
  const isLegacy = (object: TenantObject): boolean => isControlPlane(object) && !object.metadata.namespace;
  const names = new Set(objects.filter(isLegacy).map(nameOf));
  const unknown = Object.keys(assignments).filter((name) => !names.has(name));
  const hidden = placed.placements.flatMap(({ object, namespaces }) => (namespaces[0] === 'default' ? [] : object));
  return [
    ...issue('Unassigned', placed.unassigned.map(nameOf)),
    ...issue('UnknownName', unknown),
    ...issue('HiddenFromCli', hidden.filter(isLegacy).map(nameOf)),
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
