import { resolveUrl, writtenUrl } from '../endpoints/urls';
import type { Fleet } from '../fleet/fleet';
import type { PolicyRule, RoleBinding } from '../kube/core';
import { compareText, keyOf, nameOf, type KubeObject } from '../kube/object';
import { managementNamespace } from '../names/operator';
import { planOf } from '../plan/plan';
import { effectivePolicy, pathOf, readyCondition } from '../schemas/control-plane';
import { CONTROL_PLANES, KPLANE_GROUP } from '../schemas/kinds';
import type { AccessGain, Inventory, MigrationView, ObjectPlace, PlanView, Review, StepView } from './api';
import { fleetAfter } from './checks/objects';
import { boundRules, effectsOf } from './effects';
import { phaseOf, secondsLeft, STEPS, type Journal, type MigrationStep } from './journal';
import { byId, idOf, isControlPlane, isEndpoint, portable, TENANT_RESOURCES, without } from './layout';
import { describeOperator } from './operator';
import type { Plan } from './plan';
import { type Survey } from './survey';
import type { Expectation } from './verify';

const titled = (steps: MigrationStep[]): StepView[] =>
  steps.map((step) => ({ ...step, title: STEPS[step.name].title }));

type Counted = Pick<Survey, 'crds' | 'objects' | 'classes' | 'namespaces' | 'operators' | 'dependents'>;

export function inventoryOf({ crds, objects, classes, namespaces, operators, dependents }: Counted): Inventory {
  const classesByName = new Map(classes.map((itsClass) => [itsClass.metadata.name, itsClass]));
  const candidates = objects
    .filter(isControlPlane)
    .filter(({ metadata }) => !metadata.namespace)
    .map((controlPlane) => ({
      name: controlPlane.metadata.name,
      labels: controlPlane.metadata.labels ?? {},
      className: controlPlane.spec.classRef?.name,
      clusterPath: pathOf(controlPlane),
      deletionPolicy: effectivePolicy(controlPlane, classesByName.get(controlPlane.spec.classRef?.name ?? '')).policy,
      ready: readyCondition(controlPlane)?.status === 'True',
    }));
  return {
    kinds: TENANT_RESOURCES.map(({ kind }) => ({
      kind,
      scope: crds.find(({ spec }) => spec.names.kind === kind)?.spec.scope ?? null,
      count: objects.filter((object) => object.kind === kind).length,
    })).sort((a, b) => compareText(a.kind, b.kind)),
    candidates: candidates.sort((a, b) => compareText(a.name, b.name)),
    namespaces: namespaces.map(nameOf),
    operators: operators.map(describeOperator),
    dependents: dependents.length,
  };
}

export function viewOfPlan(survey: Survey, plan: Plan, planned: MigrationStep[]): PlanView {
  const { fingerprint, blockers, warnings } = plan;
  const id = `plan-${fingerprint.slice(0, 12)}`;
  const steps = titled(planned);
  const review = { ...reviewOf(survey, plan), plan: planOf(effectsOf(survey, plan)) };
  return { version: 1, id, phase: 'Planned', fingerprint, blockers, warnings, steps, ...review };
}

const EXAMPLES = 20;

export function migrationView(journal: Journal, awaited?: Expectation[]): MigrationView {
  const { id, kind, direction, controlPlanes, history, notes, error, operator, operatorImage } = journal;
  const phase = phaseOf(journal);
  return {
    ...{ id, kind, phase, direction, controlPlanes, history, notes, error, operator, operatorImage },
    from: journal.from,
    to: journal.to,
    acknowledged: journal.acknowledged,
    blockers: [],
    steps: titled(journal.steps),
    secondsLeft: phase === 'Running' ? secondsLeft(journal.steps, Date.now()) : undefined,
    hasBackup: journal.backup !== undefined,
    backupDeleted: journal.backupDeleted,
    hasReport: journal.report !== undefined,
    awaiting: awaited && {
      count: awaited.length,
      examples: awaited.slice(0, EXAMPLES).map(keyOf),
      earliestTokenExpiry: awaited.flatMap(({ tokenExpiresAt }) => tokenExpiresAt ?? []).sort()[0],
    },
  };
}

export function reviewOf(survey: Survey, { from, to, placements }: Plan): Review {
  // A place follows from the Endpoints and the classes alone, and indexing the rest of a large fleet takes long.
  const places = { ...survey, objects: survey.objects.filter(isEndpoint), claims: [], routes: [], namespaces: [] };
  const [now, then] = [fleetAfter(places, { from, to: from }), fleetAfter(places, { from, to })];
  const arriving = byId(without(to.objects, from.objects));
  const changes = placements.flatMap(({ object, namespaces }) =>
    namespaces.flatMap((namespace) => {
      const copy = arriving.get(idOf(portable(object, namespace)));
      if (!copy) return [];
      const after = placeOf(copy, then);
      if (isControlPlane(copy)) after.managementNamespace = managementNamespace(copy.metadata, survey.naming).value;
      return { kind: object.kind ?? '', name: object.metadata.name, before: placeOf(object, now), after };
    }),
  );
  return {
    changes: changes.sort((a, b) => compareText(a.kind, b.kind) || compareText(a.name, b.name)),
    newNamespaces: to.namespaces,
    routing: {
      added: [...without(to.routes, from.routes), ...without(to.grants, survey.grants)].map(idOf),
      removed: without(from.routes, to.routes).map(idOf),
    },
    access: accessGains(survey, new Set(changes.flatMap(({ after }) => after.namespace ?? []))),
  };
}

function placeOf(object: KubeObject, fleet: Fleet): ObjectPlace {
  const { namespace } = object.metadata;
  if (isEndpoint(object)) return { namespace, url: writtenUrl(object, 'external')?.written };
  if (!isControlPlane(object)) return { namespace };
  const clusterPath = pathOf(object);
  const endpoint = fleet.endpointOf(object);
  const hasGateway = fleet.classOf(object)?.spec.gateway !== undefined;
  const url = (endpoint && resolveUrl(endpoint, 'external', { clusterPath, hasGateway })?.url) ?? undefined;
  return { namespace, clusterPath, managementNamespace: fleet.managementNamespaceOf(object), url };
}

const covers = (list: string[] | undefined, ...wanted: string[]): boolean =>
  list?.some((entry) => entry === '*' || wanted.includes(entry)) ?? false;

/** Kubernetes' own controllers hold wide roles on every cluster, and would bury the bindings that matter. */
const isBuiltIn = ({ metadata }: RoleBinding): boolean =>
  metadata.labels?.['kubernetes.io/bootstrapping'] === 'rbac-defaults' && metadata.name.startsWith('system:');

function accessGains(survey: Survey, targets: Set<string>): AccessGain[] {
  return boundRules(survey).flatMap(({ binding, rules: all }) => {
    const { metadata, roleRef, subjects = [] } = binding;
    const { namespace } = metadata;
    if ((namespace && !targets.has(namespace)) || isBuiltIn(binding) || subjects.length === 0) return [];

    const rules = all.filter(({ apiGroups }) => covers(apiGroups, KPLANE_GROUP));
    const direct = rules.filter(({ resources }) => covers(resources, CONTROL_PLANES.plural));
    const kubeconfig = rules.filter(
      ({ resources, verbs }) => covers(resources, 'controlplanes/kubeconfig', '*/kubeconfig') && covers(verbs, 'get'),
    );
    if (direct.length + kubeconfig.length === 0) return [];
    return {
      binding: metadata.name,
      role: roleRef.name,
      namespace,
      subjects: subjects.map((subject) => `${subject.kind} ${keyOf(subject)}`),
      verbs: [...new Set(direct.flatMap(({ verbs }) => verbs))],
      kubeconfig: kubeconfig.length > 0,
      names: namesOf([...direct, ...kubeconfig]),
    };
  });
}

function namesOf(rules: PolicyRule[]): string[] | undefined {
  const limited = rules.every(({ resourceNames }) => resourceNames?.length);
  return limited ? [...new Set(rules.flatMap(({ resourceNames = [] }) => resourceNames))] : undefined;
}
