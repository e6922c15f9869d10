import type { AppError } from '../errors';
import type { Organisation, OrganisationStatus } from '../tenants/organisation';

const FAULTS_SHOWN = 5;

export interface Progress {
  faults: AppError[];
  /** Tenants whose quota or members Kubernetes has yet to take up. */
  pending: string[];
}

/** `Ready` is for kubectl and Argo CD. Flux and other users of kstatus go by `Reconciling` and `Stalled`. */
export function statusOf(
  { metadata, status }: Organisation,
  { faults, pending }: Progress,
  now: Date,
): OrganisationStatus {
  const observedGeneration = metadata.generation ?? 0;
  const [fault] = faults;
  const more = faults.length > FAULTS_SHOWN ? ` And ${faults.length - FAULTS_SHOWN} more.` : '';
  const { reason, message } = fault
    ? {
        reason: fault.code,
        message:
          faults
            .slice(0, FAULTS_SHOWN)
            .map((each) => each.message)
            .join(' ') + more,
      }
    : pending.length > 0
      ? { reason: 'Progressing', message: `Waiting for Kubernetes to take up the quota and members of ${pending[0]}.` }
      : { reason: 'Applied', message: 'Its namespaces, quotas and members are as declared.' };
  const holds = { Ready: reason === 'Applied', Reconciling: reason === 'Progressing', Stalled: fault !== undefined };
  const conditions = Object.entries(holds).flatMap(([type, isTrue]) => {
    if (!isTrue && type !== 'Ready') return [];
    const value = isTrue ? ('True' as const) : ('False' as const);
    const same = status?.conditions.find((each) => each.type === type && each.status === value);
    const lastTransitionTime = same?.lastTransitionTime ?? now.toISOString().replace(/\.\d+/, '');
    return { type, status: value, reason, message, observedGeneration, lastTransitionTime };
  });
  return { observedGeneration, conditions };
}
