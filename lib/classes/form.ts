import { formatDuration, secondsIn } from '../duration';
import type { ControlPlaneClass } from '../schemas/kplane';
import { scheduleIn, type ClassLimits } from '../schemas/lifetime';
import type { ClassDetail } from './api';

/** A class as its form holds it. An empty template means no gateway. */
export interface ClassForm {
  deletionPolicy: string;
  allowDestroy: boolean;
  defaultLifetime: string;
  maxLifetime: string;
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
  }: ClassLimits & Pick<ClassDetail, 'sleepAfter' | 'snapshotSchedule'> = {
    allowDestroy: true,
  },
): ClassForm {
  const backend = gateway?.apiServerRef;
  return {
    deletionPolicy: deletionPolicy ?? '',
    allowDestroy,
    defaultLifetime: defaultLifetime ? formatDuration(defaultLifetime) : '',
    maxLifetime: maxLifetime ? formatDuration(maxLifetime) : '',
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
    sleepAfter: /^never$/i.test(form.sleepAfter.trim()) ? 'never' : (secondsIn(form.sleepAfter, 'sleepAfter') ?? null),
    snapshotSchedule: scheduleIn(form.snapshotEvery, form.snapshotKeep, ['snapshotEvery', 'snapshotKeep']),
    modesAllowed: form.modesAllowed.length > 0 ? form.modesAllowed : null,
    addons: form.addons.length > 0 ? form.addons : null,
    auth: auth.model || auth.defaultRole ? auth : null,
    gateway: gateway.hostnameTemplate ? gateway : null,
  };
}
