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
  /** What is writing the control plane and must not be disturbed, or forbids all writing. */
  heldOffBy?: 'restore' | 'move' | 'freeze';
  /** When the latest restore that stopped halfway ended, or the latest clone that failed. */
  unsettledAt?: string;
  /** When the latest clone into its path was filled. */
  filledAt?: string;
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

/** The time, unless it is from before the control plane was made. */
export function inItsLife({ controlPlane }: Situation, timestamp: string | undefined): number {
  return timeOf(timestamp) >= timeOf(controlPlane.metadata.creationTimestamp) - SKEW_MS ? timeOf(timestamp) : 0;
}

/** They were asked for, or became possible, so lately that Planedeck is still to decide. It never looks into older ones. */
export function isToDecide(situation: Situation, now: number): boolean {
  const { controlPlane, registrations, unsettledAt, filledAt } = situation;
  if (inItsLife(situation, unsettledAt)) return false;
  const ready = readyCondition(controlPlane);
  const readyAt = ready?.status === 'True' ? timeOf(ready.lastTransitionTime) : 0;
  return now - Math.max(askedAt(registrations), readyAt, timeOf(filledAt)) < FRESH_MS;
}

/** It has just been made together with its Registration. A clone counts from when it was filled. */
export function isNew({ controlPlane, registrations, filledAt }: Situation, now: number): boolean {
  const createdAt = timeOf(controlPlane.metadata.creationTimestamp);
  return askedAt(registrations) - createdAt <= TOGETHER_MS && now - Math.max(createdAt, timeOf(filledAt)) < FRESH_MS;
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
  owner: "The first start needs an owner's confirmation, because it could erase objects or fire CronJobs.",
  restore: 'The controllers are stopped while a restore or a clone writes this control plane.',
  move: 'The controllers are stopped while this control plane is being moved.',
  freeze: 'The controllers are stopped while this control plane is frozen.',
};

/** The state of the controllers. Only where the scheduler alone is asked for does its own state differ from that. */
export function viewOf(
  situation: Situation,
  sleepAfter: number,
  now: number,
  of: Service = 'Controllers',
): ControllersView {
  const { controlPlane, registrations, heldOffBy } = situation;
  const services = servicesAskedBy(registrations);
  if (controlPlane.metadata.deletionTimestamp) return { state: 'Off', reason: 'This control plane is being deleted.' };
  if (services.length === 0) return { state: 'Off', reason: 'No Registration asks for controllers.', offer: 'add' };
  if (heldOffBy) return { state: 'Off', reason: WAITING[heldOffBy] };

  const record = ownRecord(situation);
  if (!record && isToDecide(situation, now)) {
    const isReady = readyCondition(controlPlane)?.status === 'True';
    const check = isReady ? 'Planedeck is checking' : 'Once the control plane is Ready, Planedeck checks';
    return { state: 'Starting', reason: `${check} whether the first start needs an owner's confirmation.` };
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
