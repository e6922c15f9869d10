import { LRUCache } from 'lru-cache';
import {
  MUTATING_WEBHOOKS,
  NAMESPACES_WEBHOOK,
  secretOf,
  VALIDATING_WEBHOOKS,
  WEBHOOK_CONFIGURATION,
  type WebhookConfiguration,
} from '@/lib/admission/configuration';
import type { AdmissionRequest } from '@/lib/admission/review';
import { fingerprintOf, VOUCH_WEBHOOK } from '@/lib/admission/vouching';
import { messageOf } from '@/lib/errors';
import type { Lease } from '@/lib/kube/core';
import { LEASES } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { Listeners } from '@/lib/listeners';
import { hasFormat, recordMeta, recordsOf, type RecordFormat } from '@/lib/state';
import type { WebhookState } from '@/lib/status/checks';
import { Forest } from '@/lib/tenants/forest';
import { describeSubject, memberRoleOf } from '@/lib/tenants/subjects';
import { writeRolesIn, type WebhookGap } from '@/lib/tenants/write-roles';
import type { ClusterConfig } from '../cluster/config';
import type { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';
import { RbacWatch } from '../cluster/rbac-watch';
import { untilCached } from '../cluster/seen';
import { createWithNamespace } from '../kube/create';
import { ignoring } from '../kube/errors';
import { microTime } from '../kube/lease';
import { isSameSecret } from '../process/hash';
import { log } from '../process/log';
import { atMost } from '../process/lru';
import { sleep } from '../process/timing';

/** An API server may use a secret for a moment after it has been replaced. */
const REPLACED_SECRET_MS = 10_000;

const VOUCHERS_FORMAT: RecordFormat = { record: 'vouchers', version: '1' };
const LEASE = recordMeta(VOUCHERS_FORMAT, 'planedeck-vouchers');
const FINGERPRINTS = 'planedeck.dev/fingerprints';
/** The API server gives a write about this long, all its webhooks included. */
const GOOD_FOR_MS = 35_000;
/** How long a review waits for word from the replica that vouched for it. */
const VOUCHER_WAIT_MS = 3_000;
/** However many writes tenants try, a replica writes the Lease no more often than this, and no larger. */
const BETWEEN_WRITES_MS = 25;
const MOST_IN_A_WRITE = 2_000;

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

/**
 * The writes that the API server has just vouched for; see lib/admission/vouching.ts. Its next call may reach another
 * replica, so each passes on what it hears through one Lease. That holds only the latest batch: a watch delivers every
 * version, and each replica remembers them.
 */
export class Vouchers {
  private readonly known = new LRUCache<string, true>({ ...atMost(100_000), ttl: GOOD_FOR_MS });
  private readonly arrivals = new Listeners();
  private readonly unshared: string[] = [];
  private isSharing = false;

  constructor(private readonly manager: Manager) {
    const leases = new Store<Lease>();
    manager.watches.add(LEASES, leases, {
      feature: 'The admission webhook on several replicas',
      ...recordsOf(VOUCHERS_FORMAT),
    });
    leases.subscribe((next) => {
      if (next && hasFormat(next.metadata, VOUCHERS_FORMAT))
        this.learn(next.metadata.annotations?.[FINGERPRINTS]?.split(',') ?? []);
    });
  }

  vouchFor(request: AdmissionRequest): void {
    const fingerprint = fingerprintOf(request);
    this.learn([fingerprint]);
    if (this.unshared.length < MOST_IN_A_WRITE) this.unshared.push(fingerprint);
    if (!this.isSharing) void this.share();
  }

  async cover(request: AdmissionRequest): Promise<boolean> {
    const fingerprint = fingerprintOf(request);
    if (this.known.has(fingerprint)) return true;
    const waiting = new AbortController();
    this.arrivals.add(() => this.known.has(fingerprint) && waiting.abort(), waiting.signal);
    await sleep(VOUCHER_WAIT_MS, waiting.signal);
    waiting.abort();
    return this.known.has(fingerprint);
  }

  private learn(fingerprints: string[]): void {
    for (const fingerprint of fingerprints) this.known.set(fingerprint, true);
    this.arrivals.emit();
  }

  private async share(): Promise<void> {
    this.isSharing = true;
    while (this.unshared.length > 0) {
      await this.write(this.unshared.splice(0)).catch((error: unknown) =>
        log.warn('cannot tell the other replicas of a write that is being admitted', { cause: messageOf(error) }),
      );
      await sleep(BETWEEN_WRITES_MS);
    }
    this.isSharing = false;
  }

  private async write(fingerprints: string[]): Promise<void> {
    const { service } = this.manager;
    const lease = {
      metadata: { ...LEASE, annotations: { ...LEASE.annotations, [FINGERPRINTS]: fingerprints.join() } },
      // Without a time, the same batch twice would be no change, and no watch would deliver it.
      spec: { renewTime: microTime() },
    };
    if (await service.patch(LEASES, LEASE, lease).catch(ignoring(404))) return;
    if (await createWithNamespace(service, LEASES, lease).catch(ignoring(409))) return;
    await service.patch(LEASES, LEASE, lease);
  }
}
