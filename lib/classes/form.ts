import { formatDuration, secondsIn } from '../duration';
import { AppError } from '../errors';
import { formatQuantity, parseQuantity, QUANTITY_RULES, type UsageLimits } from '../schemas/class-limits';
import type { ControlPlaneClass } from '../schemas/kplane';
import { scheduleIn, type ClassLimits } from '../schemas/lifetime';
import type { ClassDetail } from './api';

/** A class as its form holds it. An empty template means no gateway. */
export interface ClassForm {
  deletionPolicy: string;
  allowDestroy: boolean;
  defaultLifetime: string;
  maxLifetime: string;
  default: boolean;
  maxIdle: string;
  maxObjects: string;
  maxBytes: string;
  maxRequestRate: string;
  sleepAfter: string;
  snapshotEvery: string;
  snapshotKeep: string;
  modesAllowed: string[];
  addons: string[];
  authModel: string;
  defaultRole: string;
  hostnameTemplate: string;
  /** `namespace/name` */
  gateway: string;
  /** `namespace/name:port` */
  backend: string;
}

export function classForm(
  { deletionPolicy, modesAllowed, addons, auth, gateway }: ControlPlaneClass['spec'],
  {
    defaultLifetime,
    maxLifetime,
    allowDestroy,
    sleepAfter,
    snapshotSchedule,
    ...limits
  }: ClassLimits &
    UsageLimits &
    Partial<Pick<ClassDetail, 'sleepAfter' | 'snapshotSchedule' | 'default' | 'maxIdle'>> = {
    allowDestroy: true,
  },
): ClassForm {
  const backend = gateway?.apiServerRef;
  return {
    deletionPolicy: deletionPolicy ?? '',
    allowDestroy,
    defaultLifetime: defaultLifetime ? formatDuration(defaultLifetime) : '',
    maxLifetime: maxLifetime ? formatDuration(maxLifetime) : '',
    default: limits.default ?? false,
    maxIdle: limits.maxIdle ? formatDuration(limits.maxIdle) : '',
    maxObjects: limits.maxObjects?.toString() ?? '',
    maxBytes: limits.maxBytes ? formatQuantity(limits.maxBytes) : '',
    maxRequestRate: limits.maxRequestRate?.toString() ?? '',
    sleepAfter: typeof sleepAfter === 'number' ? formatDuration(sleepAfter) : (sleepAfter ?? ''),
    snapshotEvery: snapshotSchedule ? formatDuration(snapshotSchedule.every) : '',
    snapshotKeep: snapshotSchedule?.keep.toString() ?? '',
    modesAllowed: modesAllowed ?? [],
    addons: addons ?? [],
    authModel: auth?.model ?? '',
    defaultRole: auth?.defaultRole ?? '',
    hostnameTemplate: gateway?.hostnameTemplate ?? '',
    gateway: gateway ? `${gateway.parentRef.namespace}/${gateway.parentRef.name}` : '',
    backend: backend ? `${backend.namespace}/${backend.name}:${backend.port}` : '',
  };
}

function referenceFrom(text: string): { namespace?: string; name?: string; port?: number } {
  const [, namespace, name, port] = /^(?:([^/]*)\/)?(.*?)(?::(\d+))?$/s.exec(text.trim()) ?? [];
  return { namespace, name, ...(port && { port: Number(port) }) };
}

function limitIn(form: ClassForm, field: keyof UsageLimits): number | null {
  const limit = form[field].trim() ? parseQuantity(form[field]) : null;
  if (Number.isNaN(limit)) throw new AppError('Invalid', `It must be ${QUANTITY_RULES[field]}.`, { field });
  return limit;
}

/** The merge patch that a form stands for, not yet validated. */
export function classFields(form: ClassForm): object {
  const auth = { model: form.authModel.trim() || null, defaultRole: form.defaultRole.trim() || null };
  const gateway = {
    hostnameTemplate: form.hostnameTemplate.trim(),
    parentRef: referenceFrom(form.gateway),
    apiServerRef: form.backend.trim() ? referenceFrom(form.backend) : null,
  };
  return {
    deletionPolicy: form.deletionPolicy || null,
    allowDestroy: form.allowDestroy,
    defaultLifetime: secondsIn(form.defaultLifetime, 'defaultLifetime') ?? null,
    maxLifetime: secondsIn(form.maxLifetime, 'maxLifetime') ?? null,
    default: form.default,
    maxIdle: secondsIn(form.maxIdle, 'maxIdle') ?? null,
    maxObjects: limitIn(form, 'maxObjects'),
    maxBytes: limitIn(form, 'maxBytes'),
    maxRequestRate: limitIn(form, 'maxRequestRate'),
    sleepAfter: /^never$/i.test(form.sleepAfter.trim()) ? 'never' : (secondsIn(form.sleepAfter, 'sleepAfter') ?? null),
    snapshotSchedule: scheduleIn(form.snapshotEvery, form.snapshotKeep, ['snapshotEvery', 'snapshotKeep']),
    modesAllowed: form.modesAllowed.length > 0 ? form.modesAllowed : null,
    addons: form.addons.length > 0 ? form.addons : null,
    auth: auth.model || auth.defaultRole ? auth : null,
    gateway: gateway.hostnameTemplate ? gateway : null,
  };
}
