import { pendingStep } from '@/lib/jobs/journal';
import { keyOf } from '@/lib/kube/object';
import type { PlanView } from '@/lib/migration/api';
import { plannedTotal, type MigrationKind, type MigrationStep } from '@/lib/migration/journal';
import { byId, idOf, isRegistration, type TenantObject, type Transition } from '@/lib/migration/layout';
import type { Plan } from '@/lib/migration/plan';
import type { Survey } from '@/lib/migration/survey';
import { viewOfPlan } from '@/lib/migration/views';
import { targetOf } from '@/lib/schemas/control-plane';
import { stepNames, type Step } from '../cluster/jobs/job';
import { giveADay, readOverdue } from './freeze';
import type { Procedure, Run } from './run';
import { backUp, rehearse, verifyResult } from './steps/backup';
import { pin, transferClaims, unpin } from './steps/claims';
import { startOperator, stopOperator } from './steps/operator';
import { detach, reattach } from './steps/owners';
import { createNamespaces, recreate } from './steps/recreate';
import { remove, stripFinalizers } from './steps/remove';
import { moveRoutes } from './steps/routes';
import { awaitCollector, swapCrds } from './steps/swap';

/** The freeze is checked before each such step, as it may have been removed since the last. */
const frozen =
  (step: Step<Run>): Step<Run> =>
  async (run) => {
    await run.freeze.ensure();
    await step(run);
  };

async function unfreeze({ client, freeze }: Run): Promise<void> {
  const overdue = await readOverdue(client);
  // After a resume, the freeze may still exempt only the admin who began.
  if (overdue.length > 0) await freeze.ensure();
  await giveADay(client, overdue);
  await freeze.lift();
}

/** A change of scope concerns every object that a CRD would take with it, and runs with the operator stopped and writes frozen. */
const scope: Procedure = {
  steps: {
    'stop-operator': stopOperator,
    rehearse,
    freeze: (run) => run.freeze.ensure(),
    'back-up': frozen(backUp),
    namespaces: frozen(createNamespaces),
    detach: frozen(detach),
    'strip-finalizers': frozen(stripFinalizers),
    swap: frozen(swapCrds),
    // Ahead of the objects, to fill the seconds for which an API server holds back creates of a new kind.
    claim: frozen(transferClaims),
    recreate: frozen(recreate),
    route: frozen(moveRoutes),
    remove: frozen(remove),
    // Still frozen, since the collector would delete whatever is given to a control plane that is created meanwhile.
    'await-collector': frozen(awaitCollector),
    reattach: frozen(reattach),
    verify: frozen(verifyResult),
  },
  closing: { unfreeze, 'start-operator': startOperator },
  // What someone made in the scope that the run is heading for is in no danger, as its CRD stays.
  concerned(live, { from, to }) {
    const known = byId([...from.objects, ...to.objects]);
    const scopes = new Map(to.crds.map(({ spec }) => [spec.names.kind, spec.scope]));
    const isSwapped = ({ kind = '', metadata }: TenantObject): boolean =>
      scopes.get(kind) === (metadata.namespace ? 'Cluster' : 'Namespaced');
    return live.filter((object) => known.has(idOf(object)) || isSwapped(object));
  },
  pinsPolicy: false,
};

/** A move concerns a few objects, and runs beside the operator and every other writer. */
const move: Procedure = {
  steps: {
    'back-up': backUp,
    namespaces: createNamespaces,
    pin,
    recreate,
    claim: transferClaims,
    route: moveRoutes,
    detach,
    remove,
    reattach,
    unpin,
    verify: verifyResult,
  },
  concerned(live, { from, to }) {
    const known = byId([...from.objects, ...to.objects]);
    const moving = new Set(from.claims.map(({ holder }) => keyOf(holder)));
    const registersOne = (object: TenantObject): boolean =>
      isRegistration(object) && moving.has(keyOf(targetOf(object)));
    return live.filter((object) => known.has(idOf(object)) || registersOne(object));
  },
  pinsPolicy: true,
};

export const PROCEDURES: Record<MigrationKind, Procedure> = { scope, move };

export function plannedSteps(kind: MigrationKind, plan: Transition): MigrationStep[] {
  return stepNames(PROCEDURES[kind]).map((name) => pendingStep(name, plannedTotal(name, plan)));
}

export function planView(kind: MigrationKind, survey: Survey, plan: Plan): PlanView {
  return viewOfPlan(survey, plan, plannedSteps(kind, plan));
}
