import { AppError } from '@/lib/errors';
import { NAMESPACES } from '@/lib/kube/resources';
import { DEFAULT_SELF_SERVICE_QUOTA, founderId, stillCounts, type Founder } from '@/lib/tenants/founder';
import type { CreateTenantRequest, TenantDraft } from '@/lib/tenants/requests';
import { isSameSubject, memberBinding } from '@/lib/tenants/subjects';
import { newWriteRoles } from '@/lib/tenants/write-roles';
import type { Context, ReadContext } from '../cluster/cluster';
import type { ClusterConfig } from '../cluster/config';
import type { DryRun } from '../kube/client';
import { isOutage } from '../kube/errors';
import type { TreeContext } from './change';
import { webhookRefusal } from './write-roles';

export const selfServiceQuota = (config: ClusterConfig): number =>
  config.selfServiceQuota ?? DEFAULT_SELF_SERVICE_QUOTA;

export function isInvited({ cluster, actor }: Context): boolean {
  return actor.identity.groups.some((group) => cluster.config.selfServiceGroup?.includes(group));
}

async function refusalFor(
  { read, services }: ReadContext,
  founder: Founder | undefined,
): Promise<AppError | undefined> {
  if (!founder) return undefined;
  const name = founder.organisation;
  const namespace = (await read(NAMESPACES, { name }))?.metadata;
  if (!stillCounts(founder, namespace, services.tenants.forest().tree.get(name), Date.now())) return undefined;
  const message = `You have made the organisation ${name}, and self-service gives each person one. Its owners can make projects in it, and a platform admin can make another organisation.`;
  return new AppError('QuotaExceeded', message);
}

/** Why an invited actor cannot make their organisation, or null if they can. */
export async function selfServiceDenial(opened: ReadContext): Promise<string | null> {
  const { tenants } = opened.services;
  const user = opened.actor.identity.username;
  const binding = memberBinding('', { kind: 'User', name: user }, 'owner');
  const denial =
    (await refusalFor(opened, await tenants.founders.read(founderId(user)))) ??
    webhookRefusal(opened, undefined, (gap) => newWriteRoles(tenants.watch.forest, gap, [binding], []));
  return (opened.cluster.writeRefusal ?? denial)?.message ?? null;
}

/** Has `make` create the actor's one organisation. Of simultaneous requests, on any replicas, one writes their record. */
export async function foundOrganisation<T>(
  opened: TreeContext,
  request: CreateTenantRequest,
  { dryRun }: DryRun,
  make: (draft: TenantDraft) => Promise<T>,
): Promise<T> {
  const { cluster, actor, tenants } = opened;
  const user = actor.identity.username;
  const owner = { kind: 'User', name: user } as const;
  const limit = selfServiceQuota(cluster.config);
  const { quota = limit } = request;
  if (quota === null || quota > limit)
    throw new AppError(
      'Forbidden',
      `Self-service gives a quota of ${limit} at most. A platform admin can raise it afterwards.`,
      { field: 'quota' },
    );
  if (request.owner && !isSameSubject(request.owner, owner))
    throw new AppError('Forbidden', 'You are the first owner of your organisation. Add others afterwards.', {
      field: 'owner',
    });

  const reservedAt = new Date().toISOString();
  await tenants.founders.change(founderId(user), async (earlier) => {
    const refusal = await refusalFor(opened, earlier);
    if (refusal) throw refusal;
    return dryRun ? undefined : { user, organisation: request.name, reservedAt };
  });
  const end = (): Promise<unknown> =>
    tenants.founders
      .change(founderId(user), (own) => (own?.reservedAt === reservedAt ? { ...own, ended: 'true' } : undefined))
      .catch(() => undefined);
  try {
    const made = await make({ ...request, quota, owner, reservedAt, waitsForRights: true });
    await end();
    return made;
  } catch (error) {
    // After an outage the namespace may yet appear.
    if (!isOutage(error)) await end();
    throw error;
  }
}
