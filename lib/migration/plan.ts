import type { CustomResourceDefinition } from '../kube/core';
import type { KubeObject } from '../kube/object';
import type { Code } from '../problems/catalogue';
import { kplaneCrds } from '../schemas/crd';
import type { Issue, PlanIssues } from './api';
import type { Backup } from './backup';
import { destinationChecks, routeChecks } from './checks/destinations';
import { gitOpsChecks, guardChecks, objectChecks } from './checks/objects';
import { assignmentChecks, crdChecks, operatorChecks, outwardChecks } from './checks/scope';
import { fingerprint } from './compare';
import { judge } from './issue';
import { portable, TENANT_RESOURCES, type Transition } from './layout';
import { place } from './place';
import { ownedRoutes, relocate, type Placement, type Relocation } from './relocate';
import type { ScopeBody } from './requests';
import type { Survey } from './survey';

export interface Plan extends Transition, PlanIssues {
  placements: Placement[];
  /** Changes when any object that the plan covers is made, edited or deleted. */
  fingerprint: string;
}

/** The plan for making the three kinds namespaced. */
export function planScopeChange(survey: Survey, request: ScopeBody): Plan {
  const placed = place(survey.objects, request);
  const relocation = relocate(survey, placed.placements, ownedRoutes(survey, placed.placements));
  relocation.from.crds = survey.crds.map(portableCrd);
  relocation.to.crds = namespacedCrds(relocation.from.crds);

  return conclude(survey, placed.placements, relocation, request.acknowledge, [
    ...crdChecks(survey),
    ...assignmentChecks(survey, request, placed),
    ...operatorChecks(survey, request.operatorImage),
    ...gitOpsChecks([...survey.crds, ...survey.operators, ...survey.objects]),
  ]);
}

/** Adds the checks that hold for every kind of plan. */
export function conclude(
  survey: Survey,
  placements: Placement[],
  relocation: Relocation,
  acknowledged: string[] = [],
  issues: Issue[],
): Plan {
  const { from, to } = relocation;
  const shared = [
    ...objectChecks(survey, placements, relocation),
    ...destinationChecks(survey, relocation),
    ...guardChecks(survey, relocation),
    ...routeChecks(survey, relocation),
    ...outwardChecks(relocation),
  ];
  const covered = [...from.crds, ...placements.map(({ object }) => object)];
  return { from, to, placements, fingerprint: fingerprint(covered), ...judge([...issues, ...shared], acknowledged) };
}

export function portableCrd(crd: CustomResourceDefinition): CustomResourceDefinition {
  const { apiVersion, kind, metadata, spec } = portable(crd);
  return { apiVersion, kind, metadata: { ...metadata, finalizers: undefined }, spec };
}

/** Built from the installed CRDs, which may have fields that Planedeck's own would prune. */
function namespacedCrds(installed: CustomResourceDefinition[]): CustomResourceDefinition[] {
  const candidates =
    installed.length < TENANT_RESOURCES.length ? [...installed, ...kplaneCrds('Namespaced')] : installed;
  return TENANT_RESOURCES.flatMap(({ kind }) => candidates.find(({ spec }) => spec.names.kind === kind) ?? []).map(
    (crd) => ({ ...crd, spec: { ...crd.spec, scope: 'Namespaced' } }),
  );
}

/** A backup brought up to date with the cluster and checked again, which is how a rollback or a resume begins. */
export interface Revision extends PlanIssues {
  /** Turned the way that the run will go. */
  transition: Backup;
  /** Objects whose edits cannot go along. */
  overwritten: KubeObject[];
  /** What gives a copy the edits that were made to the other, where both exist. */
  patches: { object: KubeObject; patch: object }[];
}

/** The destination is fixed by now, and was judged when the objects were first put there. */
const SETTLED: Code[] = ['InvalidNamespace', 'ReservedNamespace', 'PointsOutsideNamespace'];

/** In place of the remedies that offer another destination. */
const REMEDIES: Partial<Record<Code, string>> = {
  AlreadyExists: 'Move or delete one of the objects that share the name.',
  ManagementNamespaceShared: 'Move or delete the other control plane that has this management namespace.',
  NamespaceTerminating: 'Wait until it has gone.',
  QuotaExceeded: 'Raise the quota, or make room under it.',
  RouteNameTaken: 'Remove the other route.',
};

export function judgeRevision(issues: Issue[], acknowledged: string[]): PlanIssues {
  // Whatever else is wrong with a tenant that has gone no longer matters.
  const gone = issues.filter(({ code }) => code === 'TenantGone');
  const relevant = (gone.length > 0 ? gone : issues).filter(({ code }) => !SETTLED.includes(code));
  return judge(
    relevant.map((found) => ({ ...found, remedy: REMEDIES[found.code] ?? found.remedy })),
    acknowledged,
  );
}
