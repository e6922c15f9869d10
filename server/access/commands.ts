import type { z } from 'zod';
import {
  personQuery,
  type AccessList,
  type AccessRequest,
  type Entitlement,
  type IssuedAccess,
  type NewAccess,
  type PersonAccess,
  type TokenView,
} from '@/lib/access/api';
import { proxyContextName } from '@/lib/access/context-name';
import type { Level } from '@/lib/access/levels';
import { stillWorks } from '@/lib/access/usage';
import { AppError } from '@/lib/errors';
import { isVisible } from '@/lib/fleet/query';
import type { Subject } from '@/lib/kube/core';
import { keyOf, type Ref } from '@/lib/kube/object';
import { ROLE_BINDINGS } from '@/lib/kube/resources';
import { permission, PLATFORM_ADMIN, rotatePermission } from '@/lib/rbac/permissions';
import { identityKeysOf, subjectKey } from '@/lib/rbac/subjects';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { List } from '@/lib/schemas/replies';
import type { Context, ReadContext } from '../cluster/cluster';
import { findControlPlane, readControlPlane } from '../cluster/find';
import { writeKubeconfig } from '../kube/kubeconfig-file';
import { reviewUser } from '../kube/reviews';
import { openInside } from '../shared-server/access';
import type { ProxyAddress } from './certificate';

/* Neither making nor revoking a token changes the fleet, so a migration holds up neither. */

export async function grantAccess(
  context: Context,
  address: ProxyAddress,
  ref: Ref,
  request: AccessRequest,
): Promise<NewAccess> {
  if (request.name) context.actor.refusePipeline('make a named token');
  if (request.name) await context.actor.require(rotatePermission(ref), { now: true });
  return issueAccess(await openForAccess(context, request.level, ref), address, request);
}

/** An owner deals with everyone's tokens, and anybody else with their own. */
async function openTokens(
  context: Context,
  ref: Ref,
): Promise<ReadContext & { controlPlane: ControlPlane; isShown(user: string): boolean }> {
  const { cluster, actor } = context;
  const isOwner = await actor.can(rotatePermission(ref));
  const opened = await (isOwner
    ? cluster.open(actor, rotatePermission(ref), { now: true })
    : openInside(context, 'view', ref));
  return {
    ...opened,
    controlPlane: await findControlPlane(opened, ref),
    isShown: (user) => isOwner || user === actor.identity.username,
  };
}

export async function listAccess(context: Context, ref: Ref): Promise<AccessList> {
  const { services, controlPlane, isShown } = await openTokens(context, ref);
  const grants = services.grants;
  const { downloads, credentials, isUnknown } = services.usage.of(ref, pathOf(controlPlane));
  const shown = <T extends { user: string }>(all: T[]): T[] => all.filter(({ user }) => isShown(user));
  return {
    items: await grants.working(shown(grants.living(controlPlane).map((grant) => grants.viewOf(grant)))),
    downloads: shown(downloads).filter((each) => stillWorks(each, Date.now())),
    credentials: shown(credentials),
    incomplete: isUnknown,
  };
}

export async function revokeAccess(context: Context, { id, ...ref }: Ref & { id: string }): Promise<TokenView> {
  const { services, actor, controlPlane, isShown } = await openTokens(context, ref);
  const grants = services.grants;
  const grant = await grants.read(id);
  if (!grant || grant.controlPlane.uid !== controlPlane.metadata.uid || !isShown(grant.user.username))
    throw new AppError(
      'NotFound',
      `${keyOf(ref)} has no token ${id} that you can revoke. It may have expired, or been revoked.`,
    );

  const revoked = grants.viewOf(grant);
  await grants.revoke(grant);
  const what = grant.name ? `the token ${grant.name}` : `a personal token of ${grant.user.username}`;
  actor.record({ namespace: ref.namespace, controlPlane: ref.name, action: `revoked ${what}` });
  return revoked;
}

/** As with members, it takes the right to list RoleBindings. Only platform admins are shown cluster-wide ones. */
export async function listEntitlements({ cluster, actor }: Context, ref: Ref): Promise<List<Entitlement>> {
  const { services } = await cluster.open(actor, permission('list', ROLE_BINDINGS, { namespace: ref.namespace }));
  return { items: await services.entitlements.into(ref, await actor.isPlatformAdmin()) };
}

/** One's own, or for a platform admin anybody's. */
export async function getPersonAccess(
  { cluster, actor }: Context,
  query: z.infer<typeof personQuery>,
): Promise<PersonAccess> {
  const { user = actor.identity.username } = query;
  const isSelf = user === actor.identity.username;
  if (!isSelf) await actor.require(PLATFORM_ADMIN);
  const opened = await cluster.openList(actor);
  const isAdmin = await actor.isPlatformAdmin();

  const newest = opened.services.grants.living().find((grant) => grant.user.username === user);
  const groups = (isSelf ? actor.identity : newest?.user)?.groups ?? null;
  const holdings = accessIssuedTo(
    opened,
    { kind: 'User', name: user },
    (namespace) => isAdmin || isVisible(opened.visibility, namespace),
  );
  return {
    user,
    groups,
    entitlements: await opened.services.entitlements.of({ username: user, groups: groups ?? [] }),
    ...holdings,
    tokens: await opened.services.grants.working(holdings.tokens),
  };
}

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
    throw new AppError('Conflict', `"${ref.name}" is being deleted, so it gives no new access.`);
  await opened.services.upstreams.to(controlPlane, level);
  return { ...opened, controlPlane };
}

export async function issueAccess(
  { actor, services, controlPlane, cluster: { config } }: AccessContext,
  address: ProxyAddress,
  request: AccessRequest,
): Promise<NewAccess> {
  const { level, name } = request;
  const ref = controlPlane.metadata;
  const [cluster, user] = await Promise.all([services.certificate.clusterAt(address, ref), reviewUser(actor.client)]);
  const grants = services.grants;
  const { grant, token } = await grants.issue(controlPlane, user, request, actor.run);
  actor.record({
    namespace: ref.namespace,
    controlPlane: ref.name,
    action: name ? `made the ${level} token ${name}` : `got personal ${level} access`,
  });

  const contextName = proxyContextName(ref, address.origin, config.name);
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
