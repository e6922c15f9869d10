import type { AppError } from '../errors';
import type { Organisation, OrganisationStatus } from '../tenants/organisation';

const FAULTS_SHOWN = 5;

export interface Progress {
  faults: AppError[];
  /** Tenants whose quota or members Kubernetes has yet to take up. */
  pending: string[];
}

function summaryOf({ faults, pending: [waiting] }: Progress): { reason: string; message: string } {
  const messages = faults.slice(0, FAULTS_SHOWN).map(({ message }) => message);
  if (faults.length > FAULTS_SHOWN) messages.push(`And ${faults.length - FAULTS_SHOWN} more.`);
  if (faults[0]) return { reason: faults[0].code, message: messages.join(' ') };
  return waiting
    ? { reason: 'Progressing', message: `Waiting for Kubernetes to take up the quota and members of ${waiting}.` }
    : { reason: 'Applied', message: 'Its namespaces, quotas and members are as declared.' };
}

/** `Ready` is for kubectl and Argo CD. Flux and other users of kstatus go by `Reconciling` and `Stalled`. */
export function statusOf({ metadata, status }: Organisation, progress: Progress, now: Date): OrganisationStatus {
  const observedGeneration = metadata.generation ?? 0;
  const { reason, message } = summaryOf(progress);
  const holds = {
    Ready: reason === 'Applied',
    Reconciling: reason === 'Progressing',
    Stalled: progress.faults.length > 0,
  };
  const conditions = Object.entries(holds).flatMap(([type, isTrue]) => {
    if (!isTrue && type !== 'Ready') return [];
    const value = isTrue ? ('True' as const) : ('False' as const);
    const same = status?.conditions.find((each) => each.type === type && each.status === value);
    const lastTransitionTime = same?.lastTransitionTime ?? now.toISOString().replace(/\.\d+/, '');
    return { type, status: value, reason, message, observedGeneration, lastTransitionTime };
  });
  return { observedGeneration, conditions };
}
