import { effectivePolicy, pathOf, readyCondition } from '../schemas/control-plane';
import type { Labels } from '../kube/labels';
import { compareText, keyOf } from '../kube/object';
import type { Scope } from '../schemas/crd';
import type { DeletionPolicy } from '../schemas/enums';
import type { Issue, PlanIssues } from './issue';
import type { Journal } from './journal';
import { isControlPlane, TENANT_RESOURCES } from './layout';
import { describeOperator, type Operator } from './operator';
import type { Plan } from './plan';
import { reviewOf, type Review } from './review';
import { secondsLeft, STEPS, type MigrationStep } from './steps';
import type { Survey } from './survey';
import type { Expectation } from './verify';

/* What the migration API replies with. */

export type MigrationNotice = Pick<Journal, 'id' | 'kind' | 'phase'>;

export interface StepView extends MigrationStep {
  title: string;
}

const titled = (steps: MigrationStep[]): StepView[] =>
  steps.map((step) => ({ ...step, title: STEPS[step.name].title }));

export interface Candidate {
  name: string;
  labels: Labels;
  className?: string;
  clusterPath: string;
  deletionPolicy: DeletionPolicy;
  ready: boolean;
}

export interface Inventory {
  kinds: { kind: string; scope: Scope | null; count: number }[];
  /** The control planes that need a namespace. */
  candidates: Candidate[];
  namespaces: string[];
  operators: Operator[];
  dependents: number;
}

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
    namespaces: namespaces.map(({ metadata }) => metadata.name),
    operators: operators.map(describeOperator),
    dependents: dependents.length,
  };
}

export interface PlanView extends PlanIssues, Review {
  version: 1;
  /** Nothing is stored under it: a plan writes nothing. */
  id: string;
  phase: 'Planned';
  fingerprint: string;
  steps: StepView[];
}

export function viewOfPlan(survey: Survey, plan: Plan, planned: MigrationStep[]): PlanView {
  const { fingerprint, blockers, warnings } = plan;
  const id = `plan-${fingerprint.slice(0, 12)}`;
  const steps = titled(planned);
  return { version: 1, id, phase: 'Planned', fingerprint, blockers, warnings, steps, ...reviewOf(survey, plan) };
}

type Shown = 'id' | 'kind' | 'phase' | 'direction' | 'controlPlanes' | 'history' | 'notes' | 'error' | 'operatorImage';

export interface MigrationView extends Pick<Journal, Shown | 'operator' | 'acknowledged' | 'backupDeleted'> {
  /** Always empty, as a migration with a blocker never starts. */
  blockers: Issue[];
  steps: StepView[];
  secondsLeft?: number;
  hasBackup: boolean;
  hasReport: boolean;
  awaiting?: { count: number; examples: string[]; earliestTokenExpiry?: string };
}

const EXAMPLES = 20;

export function migrationView(journal: Journal, awaited?: Expectation[]): MigrationView {
  const { id, kind, phase, direction, controlPlanes, history, notes, error, operator, operatorImage } = journal;
  return {
    ...{ id, kind, phase, direction, controlPlanes, history, notes, error, operator, operatorImage },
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
