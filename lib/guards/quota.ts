import type { Fleet } from '../fleet/fleet';
import { QUOTA_NAME, tightestLimit } from '../kube/quota';
import type { Resource } from '../kube/resources';
import { plural } from '../numbers';
import { CONTROL_PLANES } from '../schemas/kinds';
import { problem, type Problem } from './problem';

/** What the API server will say of one more object, once `pending` others have been made. */
export function quotaProblems(fleet: Fleet, counted: Resource, namespace: string, pending = 0): Problem[] {
  const tightest = tightestLimit(fleet.quotas.inNamespace(namespace), counted);
  if (!tightest || tightest.used + pending < tightest.limit) return [];
  const { name, limit, used } = tightest;
  const noun = counted.kind === CONTROL_PLANES.kind ? 'control plane' : counted.kind;
  const shares = fleet.sharesOf(namespace);
  const contact = name === QUOTA_NAME && fleet.contactAbove(namespace);
  const sentences = [
    `The tenant's quota is used up: ${used + pending} of ${plural(limit, noun)}${pending > 0 ? `, with ${pending} from this file` : ''}.`,
    name === QUOTA_NAME
      ? shares > 0 && `Its projects hold the other ${shares} of its quota of ${limit + shares}.`
      : `That is the limit of the ResourceQuota "${name}", which Planedeck does not manage.`,
    `${used > 0 ? 'Delete one, or ask' : 'Ask'} ${contact || 'a platform admin'} for more.`,
  ];
  return [problem('QuotaExceeded', 'namespace', sentences.filter(Boolean).join(' '))];
}
