import type { Session } from '@/lib/contract/session';
import { isEmpty, isVisible } from '@/lib/fleet/query';
import { namedCluster } from '@/lib/links/named';
import { describeDenialEverywhere } from '@/lib/rbac/permissions';
import { isPressing } from '@/lib/relink/words';
import type { List } from '@/lib/schemas/replies';
import type { Check } from '@/lib/status/api';
import { withSavingFailure } from '@/lib/status/store';
import type { Context } from '../cluster/cluster';
import type { Provider } from '../sign-in/provider';
import { isInvited, selfServiceQuota } from '../tenants/create';

export async function getSession({ cluster, actor }: Context): Promise<Session> {
  const [{ services, visibility }, platformAdmin, creatable] = await Promise.all([
    cluster.openList(actor, { evenIfLoading: true }),
    actor.isPlatformAdmin(),
    actor.visibility('create'),
  ]);
  const createDenial = isEmpty(creatable) ? describeDenialEverywhere('create') : null;
  return {
    user: actor.identity.username,
    platformAdmin,
    cluster: cluster.name,
    named: namedCluster(cluster.config),
    hasTenant: !isEmpty(visibility),
    readOnly: !actor.client.canWrite,
    scope: cluster.scope ?? null,
    stale: cluster.watches.isStale,
    limitations: platformAdmin ? cluster.watches.limitations() : [],
    unguarded: platformAdmin && services.webhook.state === 'off',
    unlinked: services.relinker
      .unlinked()
      .filter((each) => isPressing(each) && (platformAdmin || isVisible(visibility, each.name))).length,
    migration: services.migrations.notice(platformAdmin),
    selfServiceQuota: isInvited({ cluster, actor }) ? selfServiceQuota(cluster.config) : null,
    helpUrl: cluster.config.helpUrl ?? null,
    denied: { create: cluster.writeRefusal?.message ?? createDenial },
  };
}

/** The identity provider belongs to the process, and so is passed in. */
export async function checkInstallation({ cluster, actor }: Context, provider?: Provider): Promise<List<Check>> {
  const { services } = await cluster.openAsAdmin(actor, { evenIfLoading: true });
  const checks = await services.runChecks(actor.client, provider);
  return { items: checks.map((check) => withSavingFailure(check, services.stateSaver.lastFailure)) };
}
