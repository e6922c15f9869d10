import { z } from 'zod';
import { CONTROLLER_STATES, type ControllersView } from '../controllers/api';
import { namedObject } from '../named-object';
import { SERVICES } from '../schemas/enums';
import type { Registration } from '../schemas/kplane';
import { isRunByPlanedeck, SCHEDULER_ELSEWHERE } from './words';

export const serviceStateSchema = namedObject('ServiceState', {
  service: z.enum(SERVICES),
  state: z.enum([...CONTROLLER_STATES, 'Unknown']),
  reason: z.string().optional(),
  /** Something was seen to provide it, and will do so when it is next needed. */
  provided: z.boolean(),
});
export type ServiceState = z.infer<typeof serviceStateSchema>;

const PROVIDING: ServiceState['state'][] = ['Running', 'Asleep', 'External'];

/** What became of a service that a Registration asks for. kplane's Ready says only that it found a URL and a Secret. */
export function serviceState(service: ServiceState['service'], controllers: ControllersView): ServiceState {
  if (service === 'Workloads') {
    const reason = 'Neither kplane nor Planedeck runs workloads. Pods stay Pending unless you add Nodes of your own.';
    return { service, state: 'Off', reason, provided: false };
  }
  const { state, reason } = controllers;
  if (service === 'Scheduler' && state === 'External') {
    const unknown = 'Someone else runs the controllers, so Planedeck leaves the scheduler to them too.';
    return { service, state: 'Unknown', reason: unknown, provided: false };
  }
  return { service, state, reason, provided: PROVIDING.includes(state) };
}

/** Planedeck itself provides all that a Registration asks for, and its programs do not use the shared kubeconfig. */
export function isServedByPlanedeck(
  { spec: { services = [] } }: Registration,
  { state, reason }: ControllersView,
): boolean {
  const isOurs = (service: string): boolean =>
    service === 'Controllers' || (service === 'Scheduler' && !reason?.includes(SCHEDULER_ELSEWHERE));
  return isRunByPlanedeck(state) && services.length > 0 && services.every(isOurs);
}
