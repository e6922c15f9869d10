import { CONTROL_PLANES } from '../../schemas/kinds';
import { issue, type PlanIssues } from '../issue';
import { idOf, isControlPlane, TENANT_RESOURCES } from '../layout';
import type { Assignment, Placed } from '../place';
import type { Survey } from '../survey';

export function crdChecks({ crds }: Survey): Partial<PlanIssues> {
  const legacy = crds.filter(({ spec }) => spec.scope === 'Cluster');
  const foreign = legacy.filter(({ spec }) =>
    spec.versions.some(({ name, served, storage }) => (name === CONTROL_PLANES.version ? !served : storage)),
  );
  return {
    blockers: [
      ...issue(
        'NothingToMigrate',
        legacy.length > 0 ? [] : TENANT_RESOURCES.map(({ kind }) => kind),
        "None of kplane's tenant kinds is cluster-scoped here.",
        'Check that this is the management cluster that you meant.',
      ),
      ...issue(
        'CrdBeingDeleted',
        crds.filter(({ metadata }) => metadata.deletionTimestamp).map(({ metadata }) => metadata.name),
        'A CRD is being deleted, which cannot be undone.',
        'Stop the operator at once, so that it runs no deletion policy, and save the objects with kubectl.',
      ),
      ...issue(
        'UnknownCrdVersion',
        foreign.map(({ metadata }) => metadata.name),
        `A CRD does not store and serve ${CONTROL_PLANES.version}, so a copy could lose fields.`,
        'Use a Planedeck release that knows this version of kplane.',
      ),
    ],
  };
}

export function assignmentChecks({ objects }: Survey, { assignments = {} }: Assignment, placed: Placed): PlanIssues {
  const names = new Set(
    objects.flatMap((object) => (isControlPlane(object) && !object.metadata.namespace ? object.metadata.name : [])),
  );
  const hidden = placed.placements.filter(
    ({ object, namespaces }) => isControlPlane(object) && !object.metadata.namespace && namespaces[0] !== 'default',
  );
  return {
    blockers: [
      ...issue(
        'Unassigned',
        placed.unassigned.map(({ metadata }) => metadata.name),
        'A control plane has no namespace to go to.',
        'Assign it one, or give a default namespace.',
      ),
      ...issue(
        'UnknownName',
        Object.keys(assignments).filter((name) => !names.has(name)),
        'An assignment names no cluster-scoped control plane.',
        'Correct the name, or remove the assignment.',
      ),
    ],
    warnings: [
      ...issue(
        'HiddenFromCli',
        hidden.map(({ object }) => object.metadata.name),
        'The kplane CLI sees only "default". It will stop listing these, and creating one of their names with it would land on the same data.',
        'Keep them in "default" if people still use the CLI for them.',
      ),
      ...issue(
        'Unreferenced',
        placed.unused.map(idOf),
        'No control plane leads to these, so they go to the default namespace.',
        'Delete them first if they are no longer wanted, or if its tenants should not see them.',
      ),
    ],
  };
}
