import { isControlPlane, without, type Transition } from './layout';

export const STEP_TITLES = {
  'stop-operator': 'Stop the operator',
  freeze: 'Freeze writes',
  'back-up': 'Check again and back up',
  namespaces: 'Create namespaces',
  pin: 'Pin the deletion policy to Retain',
  detach: 'Detach dependents',
  'strip-finalizers': 'Remove finalizers',
  swap: 'Swap the CRDs',
  recreate: 'Recreate objects and their status',
  claim: 'Transfer the claims',
  route: 'Move routes',
  remove: 'Remove what was replaced',
  'await-collector': 'Wait for the garbage collector',
  reattach: 'Restore owners',
  unpin: 'Restore the deletion policy',
  verify: 'Verify against the backup',
  unfreeze: 'Lift the freeze',
  'start-operator': 'Start the operator',
} as const;

export type StepName = keyof typeof STEP_TITLES;

/** `scope` makes the three kinds namespaced. `move` takes control planes from one namespace to another. */
export type MigrationKind = 'scope' | 'move';

/** A rollback takes the same steps, with the two layouts exchanged. */
export const SEQUENCES: Record<MigrationKind, StepName[]> = {
  scope: [
    'stop-operator',
    'freeze',
    'back-up',
    'namespaces',
    'detach',
    'strip-finalizers',
    'swap',
    // Ahead of the objects, to fill the seconds for which an API server holds back creates of a new kind.
    'claim',
    'recreate',
    'route',
    'remove',
    'await-collector',
    'reattach',
    'verify',
    'unfreeze',
    'start-operator',
  ],
  move: [
    'back-up',
    'namespaces',
    'pin',
    'recreate',
    'claim',
    'route',
    'detach',
    'remove',
    'reattach',
    'unpin',
    'verify',
  ],
};

/** What is left to do once the objects are where they belong. */
export const CLOSING_STEPS: StepName[] = ['unfreeze', 'start-operator'];

export interface StepRecord {
  name: StepName;
  state: 'pending' | 'running' | 'done' | 'failed';
  /** Objects handled, of how many. A step that only waits has none. */
  done: number;
  total: number;
  startedAt?: string;
  finishedAt?: string;
}

export function plannedSteps(names: StepName[], transition?: Transition): StepRecord[] {
  const totals = transition ? workIn(transition) : {};
  return names.map((name) => ({ name, state: 'pending', done: 0, total: totals[name] ?? 0 }));
}

function workIn({ from, to }: Transition): Partial<Record<StepName, number>> {
  const leaving = without(from.objects, to.objects);
  return {
    namespaces: to.namespaces.length,
    pin: leaving.filter(isControlPlane).length,
    detach: from.ownerships.length,
    'strip-finalizers': leaving.filter(({ metadata }) => metadata.finalizers?.length).length,
    swap: leaving.length,
    recreate: to.objects.length,
    claim: to.claims.length,
    route: to.routes.length,
    reattach: to.ownerships.length,
    unpin: to.claims.length,
  };
}

/** The collector refreshes what it knows of the API every 30 s, and an operator's Lease lasts 15. */
const WAIT_SECONDS: Partial<Record<StepName, number>> = { 'stop-operator': 15, 'await-collector': 30 };
const ASSUMED_PER_SECOND = 100;
const ENOUGH_TO_MEASURE = 50;

/** An estimate, from the pace of this run's writes so far. */
export function secondsLeft(steps: StepRecord[], now: number): number {
  const elapsed = ({ startedAt, finishedAt }: StepRecord): number =>
    startedAt ? ((finishedAt ? Date.parse(finishedAt) : now) - Date.parse(startedAt)) / 1000 : 0;
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

  const working = steps.filter(({ name, done }) => done > 0 && !WAIT_SECONDS[name]);
  const handled = sum(working.map(({ done }) => done));
  const pace = handled < ENOUGH_TO_MEASURE ? 1 / ASSUMED_PER_SECOND : sum(working.map(elapsed)) / handled;
  const left = steps
    .filter(({ state }) => state !== 'done')
    .map((step) => (step.total - step.done) * pace + Math.max(0, (WAIT_SECONDS[step.name] ?? 0) - elapsed(step)));
  return Math.ceil(sum(left));
}
