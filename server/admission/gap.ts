import { Forest } from '@/lib/tenants/forest';
import { describeSubject, memberRoleOf } from '@/lib/tenants/subjects';
import { writeRolesIn, type WebhookGap } from '@/lib/tenants/write-roles';
import type { ClusterConfig } from '../cluster/config';
import type { Manager } from '../cluster/manager';
import { RbacWatch } from '../cluster/rbac-watch';
import { WebhookRegistration } from './registration';

/** Undefined while the webhook is registered, or if an admin has accepted the risk of running without it. */
export function webhookGapOf({ state }: WebhookRegistration, config: ClusterConfig): WebhookGap | undefined {
  if (config.withoutWebhook || (state !== 'off' && state !== 'unknown')) return undefined;
  return { state, impersonationPrefix: config.impersonationPrefix };
}

/** Gives a function that counts the members who can write with kubectl while the webhook is off. */
export function unguardedMembers(
  manager: Manager,
  { roles, bindings }: RbacWatch,
  webhook: WebhookRegistration,
): () => number {
  const forest = new Forest(manager.fleet.namespaces, manager.config, roles, bindings);
  let count: number | undefined;
  bindings.subscribe(() => (count = undefined));
  return () => {
    const gap = webhookGapOf(webhook, manager.config);
    if (gap?.state !== 'off') return 0;
    if (count !== undefined) return count;
    const members = [...bindings.values()].filter((binding) => memberRoleOf(binding));
    return (count = new Set(writeRolesIn(forest, gap, members).map(({ subject }) => describeSubject(subject))).size);
  };
}
