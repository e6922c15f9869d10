import type { IssuedAccess } from '@/lib/access/api';
import { stillWorks } from '@/lib/access/usage';
import type { Subject } from '@/lib/kube/core';
import { identityKeysOf, subjectKey } from '@/lib/rbac/subjects';
import type { ReadContext } from '../cluster/cluster';

/**
 * The tokens, downloads and credentials of a subject, in the namespaces that `isShown` passes. Only a token says which
 * groups its maker was in, so for a group the other two lists hold everyone's.
 */
export function accessIssuedTo(
  { services }: ReadContext,
  subject: Subject,
  isShown: (namespace: string | undefined) => boolean,
): IssuedAccess {
  const grants = services.grants;
  const key = subjectKey(subject);
  const isTheirs = ({ user }: { user: string }): boolean => subject.kind === 'Group' || key === `User:${user}`;
  const used = services.usage.all().filter(({ controlPlane }) => isShown(controlPlane.namespace));
  return {
    tokens: grants
      .living()
      .filter(({ controlPlane, user }) => isShown(controlPlane.namespace) && identityKeysOf(user).includes(key))
      .map((grant) => ({
        ...grants.viewOf(grant),
        controlPlane: { namespace: grant.controlPlane.namespace, name: grant.controlPlane.name },
      })),
    downloads: used.flatMap(({ controlPlane, usage }) =>
      usage.downloads
        .filter((each) => isTheirs(each) && stillWorks(each, Date.now()))
        .map((each) => ({ ...each, controlPlane })),
    ),
    credentials: used.flatMap(({ controlPlane, usage }) =>
      usage.credentials.filter(isTheirs).map((each) => ({ ...each, controlPlane })),
    ),
    incomplete: used.some(({ usage }) => usage.isUnknown) || undefined,
  };
}
