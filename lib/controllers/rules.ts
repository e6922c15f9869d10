import { formatDuration } from '../duration';
import { readyCondition } from '../schemas/control-plane';
import type { ControlPlane, ControlPlaneClass, Registration } from '../schemas/kplane';
import { sleepAfterOf } from '../schemas/lifetime';
import type { ControllersView } from './api';
import { PROVIDED, type ControllersRecord, type Service } from './record';

/** In seconds. */
const USUAL_SLEEP_AFTER = 30 * 60;
/** For this long after they are asked for, Planedeck looks whether they can start without an owner. */
const FRESH_MS = 15 * 60_000;
/** A create writes the Registration just after the control plane. */
const TOGETHER_MS = 10_000;
/** Timestamps count whole seconds, and two servers write them. */
const SKEW_MS = 2_000;

/** All that decides what should become of one control plane's controllers. */
export interface Situation {
  controlPlane: ControlPlane;
  registrations: Registration[];
  record?: ControllersRecord;
  /** What is writing the control plane, and must not be disturbed. */
  heldOffBy?: 'restore' | 'move';
  /** When the latest restore that stopped halfway ended, or the latest clone did. */
  unsettledAt?: string;
}

const timeOf = (timestamp: string | undefined): number => Date.parse(timestamp ?? '') || 0;

export function servicesAskedBy(registrations: Registration[]): Service[] {
  const living = registrations.filter(({ metadata }) => !metadata.deletionTimestamp);
  return PROVIDED.filter((service) => living.some(({ spec }) => spec.services?.includes(service)));
}

/** When the oldest Registration that asks for the first of the services was made. */
function askedAt(registrations: Registration[]): number {
  const [first] = servicesAskedBy(registrations);
  const asking = registrations.filter(({ spec }) => first && spec.services?.includes(first));
  return Math.min(...asking.map(({ metadata }) => timeOf(metadata.creationTimestamp)));
}

/** The record, unless it is about another control plane or another request. */
export function ownRecord({ controlPlane, registrations, record }: Situation): ControllersRecord | undefined {
  const isOwn = record?.controlPlane.uid === controlPlane.metadata.uid;
  return isOwn && record?.service === servicesAskedBy(registrations)[0] ? record : undefined;
}

export function isConfirmed(situation: Situation): boolean {
  const record = ownRecord(situation);
  return record?.isConfirmed === true && timeOf(situation.unsettledAt) <= timeOf(record.decidedAt);
}

/** They were asked for, or became possible, so lately that Planedeck is still to decide. It never looks into older ones. */
export function isFresh({ controlPlane, registrations }: Situation, now: number): boolean {
  const ready = readyCondition(controlPlane);
  const readyAt = ready?.status === 'True' ? timeOf(ready.lastTransitionTime) : 0;
  return now - Math.max(askedAt(registrations), readyAt) < FRESH_MS;
}

/** A control plane that has just been made together with its Registration, on a path that had no data until `dataSince`. */
export function isNew({ controlPlane, registrations }: Situation, dataSince: string | undefined, now: number): boolean {
  const createdAt = timeOf(controlPlane.metadata.creationTimestamp);
  const isTogether = askedAt(registrations) - createdAt <= TOGETHER_MS;
  return isTogether && now - createdAt < FRESH_MS && timeOf(dataSince) >= createdAt - SKEW_MS;
}

/** In seconds, how long the controllers of a class's control planes stay awake without use. */
export function idleLimitOf(itsClass: ControlPlaneClass | undefined): number {
  const sleepAfter = sleepAfterOf(itsClass) ?? USUAL_SLEEP_AFTER;
  return sleepAfter === 'never' ? Infinity : sleepAfter;
}

/** A need is stored again only once it is this old. `sleepAfter` is in seconds. */
export const needPrecisionMs = (sleepAfter: number): number => Math.min(60_000, sleepAfter * 100);

/** A request may have come up to the precision after `neededAt`, so that is added. */
export function sleepsAt(neededAt: string, sleepAfter: number): number {
  return timeOf(neededAt) + sleepAfter * 1000 + needPrecisionMs(sleepAfter);
}

const WAITING = {
  owner:
    'The controllers have not been started, because they could erase what this control plane already holds. An owner can read the plan, and start them.',
  restore: 'The controllers are stopped while a restore or a clone writes this control plane.',
  move: 'The controllers are stopped while this control plane is being moved.',
};

/** The state of the controllers. Only where the scheduler alone is asked for does its own state differ from that. */
export function viewOf(
  situation: Situation,
  sleepAfter: number,
  now: number,
  of: Service = 'Controllers',
): ControllersView {
  const { controlPlane, registrations, heldOffBy, unsettledAt } = situation;
  const services = servicesAskedBy(registrations);
  if (controlPlane.metadata.deletionTimestamp) return { state: 'Off', reason: 'This control plane is being deleted.' };
  if (services.length === 0) return { state: 'Off', reason: 'No Registration asks for controllers.', offer: 'add' };
  if (heldOffBy) return { state: 'Off', reason: WAITING[heldOffBy] };

  const record = ownRecord(situation);
  if (!record && !unsettledAt && isFresh(situation, now)) {
    const isReady = readyCondition(controlPlane)?.status === 'True';
    const step = isReady ? 'Planedeck has checked that they would erase nothing' : 'the control plane is Ready';
    return { state: 'Starting', reason: `They start once ${step}.` };
  }
  const view: ControllersView =
    record && isConfirmed(situation)
      ? confirmedView(record, sleepAfter)
      : { state: 'Off', reason: WAITING.owner, offer: 'start' };
  if (services.includes(of)) return view;
  const only = `No Registration asks for controllers, only for the scheduler, which is ${view.state === 'External' ? "someone else's" : view.state.toLowerCase()}.`;
  return { state: 'Off', reason: view.state === 'Failing' ? `${only} ${view.reason}` : only, offer: 'add' };
}

function confirmedView({ state, reason, neededAt }: ControllersRecord, sleepAfter: number): ControllersView {
  if (state !== 'Asleep') return { state, reason };
  if (neededAt || sleepAfter === Infinity) return { state: 'Starting' };
  const rule = `They sleep after ${formatDuration(sleepAfter)} without use. The next request through Planedeck's proxy wakes them, but one with the shared kubeconfig does not.`;
  return { state, reason: reason ? `${reason} ${rule}` : rule };
}
