import { splitApiVersion } from '../mapper/type';
import { count } from '../numbers';
import { listSome } from '../text';
import { describeObject, type AddonObject } from './objects';
import type { Installation } from './records';

/* Why an add-on could not be applied. Tenants read these sentences too. */

/** An add-on applies its objects as the field manager of this prefix and its name. */
export const MANAGER_PREFIX = 'planedeck-addon:';

export interface Fault {
  /** A `passing` one is likely to end without anyone's help. */
  kind: 'conflict' | 'refusal' | 'passing';
  text: string;
  /** The way on, which is said once for all the faults that share it. */
  advice?: string;
}

const FAULTS_SHOWN = 3;
const MAX_QUOTED = 300;
const ADMIN_ONLY = 'Only a platform admin can change an add-on.';
const ADVICE = {
  refusal: `This lasts until the add-on or the control plane is changed. ${ADMIN_ONLY}`,
  field: `Removing the field inside the control plane is enough, and Planedeck then gives it the add-on's value. ${ADMIN_ONLY}`,
  rival: `One of the two add-ons has to change. ${ADMIN_ONLY}`,
  controllers: "The control plane's page says how to get its controllers running.",
  early: 'Planedeck keeps trying.',
  late: 'Planedeck tries again from time to time, which helps once the cause has gone.',
};
/** Other groups that end in `k8s.io`, such as the Gateway API's, come from CRDs. */
const BUILT_IN_GROUP =
  /^([^.]*|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/;

export const refusal = (text: string): Fault => ({ kind: 'refusal', text, advice: ADVICE.refusal });

export function unknownKind(object: Omit<AddonObject, 'json'>): Fault {
  const { apiVersion, kind } = object;
  const orCrd = BUILT_IN_GROUP.test(splitApiVersion(apiVersion).group ?? '') ? '' : ', or put its CRD in the add-on';
  return {
    kind: 'refusal',
    text: `${describeObject(object)}: the control plane has no kind ${kind} in ${apiVersion}.`,
    advice: `A platform admin can check the spelling of the kind and the apiVersion${orCrd}.`,
  };
}

/** Only the namespace controller ends the deletion of a namespace. */
export function namespaceGoing(name: string, hasControllers: boolean): Fault {
  const text = `Namespace ${name} is being deleted, which only the control plane's controllers can finish`;
  return hasControllers
    ? { kind: 'passing', text: `${text}.` }
    : { kind: 'refusal', text: `${text}, and they are not running.`, advice: ADVICE.controllers };
}

/** What the API server's refusal of one object means. */
export function faultOf(
  subject: string,
  { status, message }: { status: number; message: string },
  hasControllers: boolean,
): Fault {
  if (status === 409 && message.startsWith('Apply failed')) return conflictOf(subject, message);
  const going = /in namespace (\S+) because it is being terminated/.exec(message)?.[1];
  if (going && status === 403) return namespaceGoing(going, hasControllers);
  // Kubernetes answers 500 to an unknown field. A new control plane answers 403 until kplane has installed its roles.
  const misfit = /failed to create typed patch object(?: \(.*?\))?: (.*)/s.exec(message)?.[1];
  if (misfit) return refusal(`${subject} does not fit the schema of its kind: ${quote(misfit)}.`);
  const text = `${subject}: ${quote(message)}.`;
  return [400, 404, 413, 415, 422].includes(status) ? refusal(text) : { kind: 'passing', text };
}

const quote = (message: string): string => message.replace(/\s+/g, ' ').slice(0, MAX_QUOTED).replace(/\.$/, '');

/** The server names each manager, and then its fields: one on the same line, or several on a line each. */
function conflictOf(subject: string, message: string): Fault {
  const found = [...message.matchAll(/conflicts? with "(.*?)".*?:((?:\n- .*)+| \..*)/g)];
  const clauses = found.map(([, manager = '', listed = '']) => {
    const fields = listed.split('\n- ').flatMap((field) => field.trim().replace(/^\./, '') || []);
    const who = manager.startsWith(MANAGER_PREFIX)
      ? `the add-on ${manager.slice(MANAGER_PREFIX.length)}`
      : `the manager "${manager}"`;
    return `${who} has set ${fields.length > 1 ? 'the fields' : 'the field'} ${listSome(fields)} to something else`;
  });
  const isRival = found.some(([, manager]) => manager?.startsWith(MANAGER_PREFIX));
  return {
    kind: 'conflict',
    text: `In ${subject}, ${quote(clauses.join(', and ') || 'another manager has set a field to something else')}.`,
    advice: isRival ? ADVICE.rival : ADVICE.field,
  };
}

/** `isEarly` gives faults that may pass the time to do so. Until they have, the others may only follow from them. */
export function verdictOn(faults: Fault[], isEarly: boolean): Pick<Installation, 'state' | 'reason'> {
  const has = (kind: Fault['kind']): boolean => faults.some((fault) => fault.kind === kind);
  const state = has('passing') && isEarly ? 'Pending' : has('passing') || has('refusal') ? 'Failed' : 'Conflict';
  const texts = [...new Set(faults.map(({ text }) => text))].sort();
  const shown = texts.slice(0, FAULTS_SHOWN);
  const more = texts.length > FAULTS_SHOWN ? `${count(texts.length - FAULTS_SHOWN)} more could not be applied.` : [];
  const ways = shown.map((text) => faults.find((fault) => fault.text === text)?.advice ?? ADVICE.late);
  const advice = state === 'Pending' ? ADVICE.early : [...new Set(ways)];
  const sentences = [shown, more, advice].flat().join(' ');
  const reason = sentences.includes(ADMIN_ONLY)
    ? `${sentences.replaceAll(` ${ADMIN_ONLY}`, '')} ${ADMIN_ONLY}`
    : sentences;
  return { state, reason };
}
