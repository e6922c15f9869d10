import { CONTROL_PLANES } from '../../schemas/kinds';
import type { Issue } from '../api';
import { issue } from '../issue';
import { idOf, isControlPlane, TENANT_RESOURCES } from '../layout';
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
