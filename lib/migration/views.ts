import { compareText, keyOf } from '../kube/object';
import { effectivePolicy, pathOf, readyCondition } from '../schemas/control-plane';
import type { Inventory, MigrationView, PlanView, StepView } from './api';
import { planOf } from '../plan/plan';
import { effectsOf } from './effects';
import { phaseOf, type Journal } from './journal';
import { isControlPlane, nameOf, TENANT_RESOURCES } from './layout';
import { describeOperator } from './operator';
import type { Plan } from './plan';
import { reviewOf } from './review';
import { secondsLeft, STEPS, type MigrationStep } from './steps';
import type { Survey } from './survey';
import type { Expectation } from './verify';

const titled = (steps: MigrationStep[]): StepView[] =>
  steps.map((step) => ({ ...step, title: STEPS[step.name].title }));

export function inventoryOf({ crds, objects, classes, namespaces, operators, dependents }: Survey): Inventory {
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
