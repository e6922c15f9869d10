import { keyOf, type Ref } from '../kube/object';
import type { Effect } from '../plan/api';
import { subjectKey } from '../rbac/subjects';
import type { Entitlement } from './api';
import { LEVELS } from './levels';

/**
 * Who gains and who loses access to a control plane's contents when they pass from one set of people to another, as in
 * a move or a clone. `name` is the control plane as the plan names it.
 */
export function accessChanges(before: Entitlement[], after: Entitlement[], name: string): Effect[] {
  const beyond = (type: Effect['type'], these: Entitlement[], those: Entitlement[]): Effect[] => {
    const others = highestOf(those);
    return [...highestOf(these)]
      .filter(([key, { level }]) => LEVELS.indexOf(level) > rankOf(others.get(key)))
      .map(([, { subject, level }]) => ({
        type,
        what: 'control plane',
        name,
        who: subject,
        access: `${level} access`,
      }));
  };
  return [...beyond('access-gained', after, before), ...beyond('access-lost', before, after)];
}

const rankOf = (entitlement: Entitlement | undefined): number => (entitlement ? LEVELS.indexOf(entitlement.level) : -1);

function highestOf(entitlements: Entitlement[]): Map<string, Entitlement> {
  const highest = new Map<string, Entitlement>();
  for (const each of entitlements) {
    const key = subjectKey(each.subject);
    if (rankOf(each) > rankOf(highest.get(key))) highest.set(key, each);
  }
  return highest;
}

/** Those who are known to use a control plane's shared kubeconfig. */
export interface KubeconfigUsers {
  /** The people whose download still works. */
  people: string[];
  /** The names of its Registrations that a program other than Planedeck's may serve. */
  registrations: string[];
}

/** Who loses access when a control plane's credentials are rotated, and what a rotation does not reach. */
export function rotationEffects(controlPlane: Ref, { people, registrations }: KubeconfigUsers): Effect[] {
  const subject = { what: 'control plane', name: keyOf(controlPlane) };
  const loses = (who: Effect['who'], note: string): Effect => ({
    type: 'access-lost',
    ...subject,
    who,
    access: 'shared kubeconfig access',
    note,
  });
  return [
    loses(
      { kind: 'Everyone', name: '' },
      'Every copy stops working, so people and pipelines need the new one, which the operator issues.',
    ),
    ...people.map((name) => loses({ kind: 'User', name }, 'They have downloaded it.')),
    ...registrations.map((name) =>
      loses(
        { kind: 'Registration', name },
        "Another program that serves it must read the new kubeconfig. Planedeck's own controllers are not affected.",
      ),
    ),
    {
      type: 'kept',
      ...subject,
      part: 'personal and named tokens',
      note: "They are revoked one by one. Nor does a rotation end credentials made inside the cluster, such as other ServiceAccounts' tokens, client certificates and bootstrap tokens.",
    },
  ];
}
