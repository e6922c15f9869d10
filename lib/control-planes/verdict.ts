import type { Severity } from '../problems/severity';
import type { AddonStanding } from '../schemas/addon';
import type { ControlPlaneDetail } from './api';

export interface Verdict {
  tone: 'good' | 'waiting' | 'warn' | 'bad';
  headline: string;
}

export type Judged = Pick<
  ControlPlaneDetail,
  'status' | 'reason' | 'ready' | 'frozen' | 'deletion' | 'controllers' | 'addons' | 'problems'
>;

const STUCK_AFTER_MS = 60_000;

/** It will not be applied unless somebody does something. */
export const isAddonStuck = ({ state }: AddonStanding): boolean => ['Conflict', 'Failed', 'Missing'].includes(state);

/** Whether a control plane works, in one sentence. The worst that is known of it decides. */
export function verdictOf(controlPlane: Judged, findings: { severity: Severity }[], now: number): Verdict {
  const { status, reason, ready, frozen, deletion, controllers, addons, problems } = controlPlane;
  const has = (wanted: Severity): boolean => findings.some(({ severity }) => severity === wanted);

  if (status === 'deleting')
    return deletion && now - Date.parse(deletion.since) > STUCK_AFTER_MS
      ? { tone: 'warn', headline: 'Its deletion is stuck' }
      : { tone: 'waiting', headline: 'It is being deleted' };
  if (status === 'failing') {
    const isHalfMade = reason === 'AddonFailed' || reason === 'CloneFailed';
    return { tone: 'bad', headline: isHalfMade ? 'Its setup could not be finished' : 'It is not working' };
  }
  if (has('critical'))
    return { tone: 'bad', headline: `It is ${ready ? 'running, but' : 'not ready, and'} has a critical problem` };
  if (status === 'pending')
    return {
      tone: 'waiting',
      headline: ready ? 'Its latest change is waiting for the operator' : 'It is not ready yet',
    };

  if (frozen) return { tone: 'warn', headline: 'It is frozen, so you can read it but not change it' };
  if (controllers.state === 'Failing')
    return { tone: 'bad', headline: 'It is running, but its controllers are failing' };
  if (has('warning') || problems.length > 0 || addons.some(isAddonStuck))
    return { tone: 'warn', headline: 'It is running, but needs attention' };
  if (controllers.offer === 'start')
    return { tone: 'warn', headline: 'It is running, but its controllers are waiting for an owner' };
  return {
    tone: 'good',
    headline: controllers.state === 'Off' ? 'It is working, without controllers' : 'It is working',
  };
}
