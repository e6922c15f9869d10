import { KPLANE_NAMESPACE } from '../kplane';
import { refOf, type Ref } from '../kube/object';
import { listSome } from '../text';
import { LEFT_OUT } from './contents';
import { controllerOf, ruleOf } from './kinds';
import { contentOf, fitted, released } from './objects';
import { fieldOwnersOf, isSetByController, owns } from './ownership';
import type { Report } from './report';
import { differingPaths, type Content, type Path, type Tolerance } from './values';
import { bindingOf, CLAIMS, phaseOf, VOLUMES } from './volumes';

/* How a restore's result differs from its snapshot, and what to do about it. Nothing here quotes an object's contents. */

export const ADVICE = {
  going: 'It is being deleted. Restore again once it has gone. If it stays, see what its finalizers wait for.',
  deleted: 'Something deleted it while the restore ran. Stop whatever deletes it, and restore again.',
  owners: 'Something changed its owners while the restore ran. Restore again.',
  unbound: 'It is not bound to its volume. Look at its events with kubectl describe, and restore again.',
  fieldOwners:
    'The control plane did not take its managedFields, so the next apply may conflict. Restore again, or apply with --force-conflicts.',
  token:
    'A snapshot holds no tokens, so this Secret is not back. Create it again, and give the new token to whatever used the old one.',
  odd: 'It is nested too deeply or has a shape that Planedeck cannot write. Take it from the file, and apply it with kubectl.',
  port: (port: number): string =>
    `Its node port ${port} is taken or out of range, so it has another. Free that port, and restore again.`,
  admitted: (paths: Path[]): string =>
    `The control plane stored it with another ${fieldNames(paths)}. A mutating webhook, a policy or its CRD's schema does that. Change that rule, and restore again.`,
  staying: (finalizers: string[]): string =>
    `It was deleted, but is still there${finalizers.length > 0 ? `, behind ${listSome(finalizers)}` : ''}. Remove the finalizers that nothing will answer.`,
};

/** The keys of data, labels and annotations are contents, so a name stops short of them. */
function fieldNames(paths: Path[]): string {
  const names = paths.map((path) => path.slice(0, ['spec', 'metadata'].includes(path[0] ?? '') ? 2 : 1).join('.'));
  return listSome([...new Set(names)]);
}

/** Where a live object's contents differ from what a restore wants them to be. */
export function contentDifferences(type: string, saved: Content, live: Content, tolerance: Tolerance): Path[] {
  const now = released(type, saved, live);
  return differingPaths(contentOf(type, fitted(type, saved, now)), contentOf(type, now), tolerance);
}

export interface Verdict {
  /** It is a difference, which makes the restore Partial. */
  difference?: string;
  /** It is worth saying, and is as it should be. */
  remark?: string;
  /** Writing it once more may put it right. */
  mayMend?: boolean;
}

/** Judges an object that someone else has written or deleted since the restore last saw it. `saved` names its present owners. */
export function verdictOn(type: string, saved: Content, live: Content | undefined): Verdict {
  const isControlled = controllerOf(saved) !== undefined;
  if (!live || live.metadata.deletionTimestamp) {
    if (ruleOf(type).mayVanish?.(saved)) return { remark: LEFT_OUT.expired };
    return { mayMend: true, ...(isControlled ? { remark: LEFT_OUT.controlled } : { difference: ADVICE.deleted }) };
  }
  const uids = live.metadata.ownerReferences?.map(({ uid }) => uid) ?? [];
  if (saved.metadata.ownerReferences?.some(({ uid }) => !uids.includes(uid)))
    return { mayMend: true, difference: ADVICE.owners };
  if (type === CLAIMS.plural && bindingOf(type, saved) && phaseOf(live) !== 'Bound')
    return { mayMend: true, difference: ADVICE.unbound };

  // Controllers add fields, keep finalizers and inject certificates as a matter of course.
  const paths = contentDifferences(type, saved, live, { additions: true, key: 'caBundle' }).filter(
    (path) => path.join('.') !== 'metadata.finalizers' && !isSetByController(live, ...path),
  );
  if (paths.length === 0) return {};
  if (isControlled) return { remark: LEFT_OUT.controlled };
  const manager = fieldOwnersOf(live).find((owner) => paths.some((path) => owns(owner, path)))?.manager;
  const who = manager ? `The field manager ${manager}` : 'Something';
  return {
    difference: `${who} changed its ${fieldNames(paths)} while the restore ran. Restore again, after stopping it if it is a controller.`,
  };
}

export interface Refusal {
  status: number;
  reason: string;
  message: string;
}

/** The name of the admission webhook that the API server could not get an answer from. */
export const silentWebhook = ({ message }: Refusal): string | undefined =>
  /failed calling webhook "([^"]+)"/.exec(message)?.[1];

/** Whether the same request may well succeed in a moment. Admission hears of a new object a little after it is made. */
export function isTransient({ status, message }: Refusal): boolean {
  if (/already allocated|valid range/.test(message)) return false;
  if (status === 403) return /status unknown for quota|not found|was found|not yet ready/.test(message);
  if (status === 409) return /on resourcequotas/.test(message);
  return status === 0 || status === 429 || status >= 500;
}

const IMMUTABLE = /immutable|cannot change|may not change|can not be changed|updates to .* are forbidden/;

function wayOn(type: string, refusal: Refusal): string {
  const { status, message } = refusal;
  if (/conversion webhook/.test(message)) return "Bring back its CRD's conversion webhook, and restore again.";
  if (/denied (the )?request/.test(message) && !isTransient(refusal))
    return 'Change or remove the rule that refuses it, and restore again.';
  if (IMMUTABLE.test(message))
    return [CLAIMS.plural, VOLUMES.plural].includes(type)
      ? "Set the volume's reclaim policy to Retain so that its disk stays, delete this, and restore again."
      : 'Delete it, and restore again.';
  if (/exceeded quota/.test(message)) return 'Raise the quota or free some of it, and restore again.';
  if (/being terminated/.test(message)) return 'Let the deletion of its namespace finish, and restore again.';
  if (status === 404) return 'Its namespace, its CRD or that version of it is missing. Restore that as well.';
  return isTransient(refusal) || status === 409
    ? 'The control plane failed each time that it was tried. Restore again.'
    : 'Fix what the control plane objects to, and restore again.';
}

/** The way on comes first, since a report cuts long texts short. */
export function explainRefusal(type: string, refusal: Refusal): string {
  const webhook = silentWebhook(refusal);
  if (webhook)
    return `The webhook ${webhook} does not answer. Bring its backend back or delete its configuration, and restore again.`;
  // A webhook may quote the object that it refuses.
  const answer =
    type === 'secrets'
      ? `The control plane answered ${refusal.status} ${refusal.reason}. Its message may quote the Secret, so it is not shown.`
      : refusal.message;
  return `${wayOn(type, refusal)} ${answer}`;
}

/**
 * The tenant's token Secrets that a snapshot left out. A restore does not make them again, because a token controller
 * would sign the very token that deleting the Secret has revoked.
 */
export function tokensLeftOut({ leftOut }: Report): Ref[] {
  return (leftOut.find(({ reason }) => reason === LEFT_OUT.credential)?.examples ?? [])
    .filter((item) => item.startsWith('secrets '))
    .map((item) => refOf(item.slice('secrets '.length)))
    .filter(({ namespace, name }) => namespace !== KPLANE_NAMESPACE && !name.startsWith('bootstrap-token-'));
}
