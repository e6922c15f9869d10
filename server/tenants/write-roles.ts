import type { AppError } from '@/lib/errors';
import type { RoleBinding } from '@/lib/kube/core';
import { DECLARED_BY_LABEL } from '@/lib/tenants/organisation';
import { describeSubject, memberRoleOf, subjectsOf } from '@/lib/tenants/subjects';
import { newWriteRoles, writeRoleRefusal, type WebhookGap, type WriteRole } from '@/lib/tenants/write-roles';
import { webhookGapOf } from '../admission/gap';
import type { WriteContext } from '../cluster/cluster';

/* Every way of giving a role asks here first, in its dry run too. The rule is in lib/tenants/write-roles.ts. */

type Asker = Pick<WriteContext, 'cluster' | 'services'>;
type Find = (gap: WebhookGap) => WriteRole[];

export function webhookRefusal(opened: Asker, field: string | undefined, find: Find): AppError | undefined {
  const gap = webhookGapOf(opened.services.webhook, opened.cluster.config);
  return gap && writeRoleRefusal(gap, find(gap), field);
}

/** Throws if the webhook is missing and `find` names any role that the change would give. */
export function requireWebhook(opened: Asker, field: string | undefined, find: Find): void {
  const refusal = webhookRefusal(opened, field, find);
  if (refusal) throw refusal;
}

/**
 * The bindings that an Organisation declares for one namespace, as far as they may be given. A member whose new role is
 * refused keeps the declared one that they have, and the rest is applied, so that a removal is never held up.
 */
export function grantableBindings(
  opened: Asker,
  namespace: string,
  declared: RoleBinding[],
): { wanted: RoleBinding[]; refusal?: AppError } {
  const gap = webhookGapOf(opened.services.webhook, opened.cluster.config);
  if (!gap) return { wanted: declared };
  const { forest } = opened.services.tenants.watch;
  const held = forest.bindingsIn(namespace);
  const refused = newWriteRoles(forest, gap, declared, held);
  const waiting = new Set(refused.map(({ subject }) => describeSubject(subject)));
  const given = declared.filter((each) => !refused.some(({ binding }) => binding === each));
  const kept = held.filter(
    (each) =>
      each.metadata.labels?.[DECLARED_BY_LABEL] &&
      memberRoleOf(each) &&
      subjectsOf(each).every((subject) => waiting.has(describeSubject(subject))) &&
      !given.some(({ metadata }) => metadata.name === each.metadata.name),
  );
  return { wanted: [...given, ...kept], refusal: writeRoleRefusal(gap, refused) };
}
