import {
  MUTATING_WEBHOOKS,
  NAMESPACES_WEBHOOK,
  secretOf,
  VALIDATING_WEBHOOKS,
  WEBHOOK_CONFIGURATION,
  type WebhookConfiguration,
} from '@/lib/admission/configuration';
import { VOUCH_WEBHOOK } from '@/lib/admission/vouching';
import { Store } from '@/lib/kube/store';
import type { WebhookState } from '@/lib/status/checks';
import { Forest } from '@/lib/tenants/forest';
import { describeSubject, memberRoleOf } from '@/lib/tenants/subjects';
import { writeRolesIn, type WebhookGap } from '@/lib/tenants/write-roles';
import type { ClusterConfig } from '../cluster/config';
import type { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';
import { RbacWatch } from '../cluster/rbac-watch';
import { untilCached } from '../cluster/seen';
import { isSameSecret } from '../process/hash';

/** An API server may use a secret for a moment after it has been replaced. */
const REPLACED_SECRET_MS = 10_000;

/** Whether the API server has been told to ask the webhook, whichever process serves it. */
export class WebhookRegistration {
  private readonly watched;
  private readonly mutating = new Store<WebhookConfiguration>();
  private replaced?: { secret: string; at: number };

  constructor(manager: Manager, notices: NoticeHub) {
    const selection = {
      feature: 'Checking the admission webhook',
      fieldSelector: `metadata.name=${WEBHOOK_CONFIGURATION}`,
    };
    this.watched = [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS].map((kind) => {
      const store = kind === MUTATING_WEBHOOKS ? this.mutating : new Store<WebhookConfiguration>();
      store.subscribe(() => notices.publish({ topic: 'session' }));
      return { store, reflector: manager.watches.add(kind, store, selection) };
    });
    this.mutating.subscribe((next, previous) => {
      const secret = secretOf(previous);
      if (secret && secret !== secretOf(next)) this.replaced = { secret, at: performance.now() };
    });
  }

  /** The registration is the only place where the secret is kept, so every replica and the API server agree on it. */
  async isSecret(given: string): Promise<boolean> {
    const matches = (secret?: string): boolean => secret !== undefined && isSameSecret(secret, given);
    const isCurrent = (): boolean => matches(secretOf(this.mutating.get({ name: WEBHOOK_CONFIGURATION })));
    const { secret, at = -Infinity } = this.replaced ?? {};
    if (performance.now() - at < REPLACED_SECRET_MS && matches(secret)) return true;
    // The API server may have heard of a new one first.
    await untilCached(this.mutating, isCurrent);
    return isCurrent();
  }

  get state(): WebhookState {
    if (this.watched.some(({ reflector }) => reflector.scope === undefined)) return 'unknown';
    const webhooks = this.watched.map(({ store }) =>
      store.get({ name: WEBHOOK_CONFIGURATION })?.webhooks?.find(({ name }) => name !== VOUCH_WEBHOOK),
    );
    if (webhooks.includes(undefined)) return 'off';
    return webhooks.some((webhook) => webhook?.failurePolicy === 'Ignore') ? 'fails-open' : 'on';
  }

  /** A configuration from before protection lets changes to annotations pass, and has no webhook for namespaces. */
  get holdsProtection(): boolean {
    const webhooks = this.watched.flatMap(({ store }) => store.get({ name: WEBHOOK_CONFIGURATION })?.webhooks ?? []);
    return webhooks.some(({ name }) => name === NAMESPACES_WEBHOOK);
  }
}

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
