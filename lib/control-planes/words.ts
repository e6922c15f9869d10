import type { DeletionPolicy } from '../schemas/enums';

/* For the pages and the CLI, so it loads no schema. */

export const KUBECTL_NOT_HELD =
  'The admission webhook is off or out of date, so kubectl can still delete this control plane, or lift the protection.';

export function expiryOutcome(policy: DeletionPolicy): string {
  return policy === 'Destroy'
    ? 'Planedeck then deletes it, which erases its data. Any snapshots are kept for 30 days.'
    : 'Planedeck then deletes it. Its data is kept, and Recently deleted can bring it back.';
}

export const WITHOUT_CONTROLLERS =
  'Without controllers, a deleted namespace never goes, objects outlive their owners, Deployments and Jobs make no Pods, quotas are not enforced, and the roles view, edit and admin are not filled in.';

export const SCHEDULER_ELSEWHERE =
  'Someone else holds the Lease kube-system/kube-scheduler, so Planedeck runs no scheduler.';

export const MODE_IGNORED =
  'Planedeck ignores the mode. The controllers that it runs always serve one control plane only.';

export const isRunByPlanedeck = (state: string): boolean =>
  ['Starting', 'Running', 'Asleep', 'Failing'].includes(state);

interface Asking {
  serviceStates: { service: string; state: string; reason?: string }[];
}

/** What removing a Registration stops, where the control plane keeps the `others`. */
export function removalOutcome({ serviceStates }: Asking, others: Asking[]): string {
  const stillAsked = others.flatMap((other) => other.serviceStates.map(({ service }) => service));
  const stops = (wanted: string): boolean =>
    !stillAsked.includes(wanted) &&
    serviceStates.some(
      ({ service, state, reason }) =>
        service === wanted &&
        isRunByPlanedeck(state) &&
        !(service === 'Scheduler' && reason?.includes(SCHEDULER_ELSEWHERE)),
    );
  if (stops('Controllers'))
    return `Planedeck stops the controllers${stops('Scheduler') ? ' and the scheduler' : ''}. ${WITHOUT_CONTROLLERS} Starting them again may need an owner.`;
  if (stops('Scheduler')) return 'Planedeck stops the scheduler, so new Pods are not assigned to Nodes.';
  return 'This stops nothing that Planedeck runs. Any other program that acts on this Registration may stop.';
}

/** Where a schedule of snapshots comes from. */
export function describeOrigin({
  source,
  name,
  isEarlier,
}: {
  source: string;
  name?: string;
  isEarlier?: boolean;
}): string {
  if (source === 'own') return 'This is its own schedule';
  return `The ${source} ${name}${isEarlier ? ', which it had earlier,' : ''} requires this`;
}
