import type { AccessRequest, IssuedAccess, NewAccess } from '@/lib/access/api';
import type { Level } from '@/lib/access/levels';
import { stillWorks } from '@/lib/access/usage';
import { AppError } from '@/lib/errors';
import type { Subject } from '@/lib/kube/core';
import { keyOf, type Ref } from '@/lib/kube/object';
import { identityKeysOf, subjectKey } from '@/lib/rbac/subjects';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Context, ReadContext } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import { writeKubeconfig } from '../kube/kubeconfig-file';
import { reviewUser } from '../kube/reviews';
import { openInside } from '../shared-server/access';
import type { ProxyAddress } from './certificate';

type AccessContext = ReadContext & { controlPlane: ControlPlane };

/** Reviews the actor for a level. Whatever would make a token useless is said now, and not by kubectl. */
export async function openForAccess(context: Context, level: Level, ref: Ref): Promise<AccessContext> {
  const opened = await openInside(context, level, ref);
  if (!context.actor.client.canWrite)
    throw new AppError(
      'ReadOnly',
      'This Planedeck was started with --read-only, so it makes no tokens. A platform admin can download the shared kubeconfig, or give that to members with --shared-kubeconfig on.',
    );
  const controlPlane = await readControlPlane(opened, ref);
  if (controlPlane.metadata.deletionTimestamp)
    throw new AppError('Conflict', `"${ref.name}" is being deleted, so nobody is let in.`);
  await opened.services.upstreams.to(controlPlane, level);
  return { ...opened, controlPlane };
}

export async function issueAccess(
  { actor, services, controlPlane }: AccessContext,
  address: ProxyAddress,
  request: AccessRequest,
): Promise<NewAccess> {
  const { level, name } = request;
  const ref = controlPlane.metadata;
  const [cluster, user] = await Promise.all([services.certificate.clusterAt(address, ref), reviewUser(actor.client)]);
  const grants = services.grants;
  const { grant, token } = await grants.issue(controlPlane, user, request);
  actor.record({
    namespace: ref.namespace,
    controlPlane: ref.name,
    action: name ? `made the ${level} token ${name}` : `got personal ${level} access`,
  });

  const contextName = `${keyOf(ref)}@${new URL(address.origin).host}`;
  const kubeconfig = writeKubeconfig({ cluster, user: { token } }, contextName, `${name ?? level}@${contextName}`);
  return { ...grants.viewOf(grant), kubeconfig, token, context: contextName, cluster };
}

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
