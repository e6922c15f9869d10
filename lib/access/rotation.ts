import { keyOf, type Ref } from '../kube/object';
import type { Effect } from '../plan/api';

/** Those who are known to use a control plane's shared kubeconfig. */
export interface KubeconfigUsers {
  /** The people whose download still works. */
  people: string[];
  /** The names of its Registrations. */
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
      loses({ kind: 'Registration', name }, 'That lasts until its controllers read the new kubeconfig.'),
    ),
    {
      type: 'kept',
      ...subject,
      part: 'personal and named tokens',
      note: "They are revoked one by one. Nor does a rotation end credentials made inside the cluster, such as other ServiceAccounts' tokens, client certificates and bootstrap tokens.",
    },
  ];
}
