import type { StepRecord } from '../jobs/journal';
import { isControlPlane, without, type TenantObject, type Transition } from './layout';

/** `scope` makes the three kinds namespaced. `move` takes control planes from one namespace to another. */
export const MIGRATION_KINDS = ['scope', 'move'] as const;
export type MigrationKind = (typeof MIGRATION_KINDS)[number];

interface StepFacts {
  title: string;
  /** What the step has to handle. */
  work?(transition: Transition): unknown[];
  /** How long it usually waits. */
  waitSeconds?: number;
}

const leaving = ({ from, to }: Transition): TenantObject[] => without(from.objects, to.objects);

const FACTS = {
  // An operator's Lease lasts 15 s.
  'stop-operator': { title: 'Stop the operator', waitSeconds: 15 },
  freeze: { title: 'Freeze writes' },
  'back-up': { title: 'Check again and back up' },
  namespaces: { title: 'Create namespaces', work: ({ to }) => to.namespaces },
  pin: { title: 'Pin the deletion policy to Retain', work: (both) => leaving(both).filter(isControlPlane) },
  detach: { title: 'Detach dependents', work: ({ from }) => from.ownerships },
  'strip-finalizers': {
    title: 'Remove finalizers',
    work: (both) => leaving(both).filter(({ metadata }) => metadata.finalizers?.length),
  },
  swap: { title: 'Swap the CRDs', work: leaving },
  recreate: { title: 'Recreate objects and their status', work: ({ to }) => to.objects },
  claim: { title: 'Transfer the claims', work: ({ to }) => to.claims },
  route: { title: 'Move routes', work: ({ to }) => to.routes },
  remove: { title: 'Remove what was replaced' },
  // The collector refreshes what it knows of the API every 30 s.
  'await-collector': { title: 'Wait for the garbage collector', waitSeconds: 30 },
  reattach: { title: 'Restore owners', work: ({ to }) => to.ownerships },
  unpin: { title: 'Restore the deletion policy', work: ({ to }) => to.claims },
  verify: { title: 'Verify against the backup' },
  unfreeze: { title: 'Lift the freeze' },
  'start-operator': { title: 'Start the operator' },
} satisfies Record<string, StepFacts>;

export type StepName = keyof typeof FACTS;
export type MigrationStep = StepRecord & { name: StepName };

/** What is shown of each step. Journals store the names, so those cannot change. */
export const STEPS: Record<StepName, StepFacts> = FACTS;

export function plannedTotal(name: StepName, transition: Transition): number {
  return STEPS[name].work?.(transition).length ?? 0;
}

const ASSUMED_PER_SECOND = 100;
const ENOUGH_TO_MEASURE = 50;

/** An estimate, from the pace of this run's writes so far. */
export function secondsLeft(steps: MigrationStep[], now: number): number {
  const elapsed = ({ startedAt, finishedAt }: StepRecord): number =>
    startedAt ? ((finishedAt ? Date.parse(finishedAt) : now) - Date.parse(startedAt)) / 1000 : 0;
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

  const working = steps.filter(({ name, done }) => done > 0 && !STEPS[name].waitSeconds);
  const handled = sum(working.map(({ done }) => done));
  const pace = handled < ENOUGH_TO_MEASURE ? 1 / ASSUMED_PER_SECOND : sum(working.map(elapsed)) / handled;
  const left = steps
    .filter(({ state }) => state !== 'done')
    .map((step) => (step.total - step.done) * pace + Math.max(0, (STEPS[step.name].waitSeconds ?? 0) - elapsed(step)));
  return Math.ceil(sum(left));
}
