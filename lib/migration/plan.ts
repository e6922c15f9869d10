import type { CustomResourceDefinition } from '../kube/core';
import { kplaneCrds } from '../schemas/crd';
import type { Issue, PlanIssues } from './api';
import { destinationChecks } from './checks/destinations';
import { gitOpsChecks, objectChecks } from './checks/objects';
import { guardChecks } from './checks/guards';
import { operatorChecks } from './checks/operator';
import { outwardChecks, assignmentChecks, crdChecks } from './checks/scope';
import { routeChecks } from './checks/routes';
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
