import type { Audit } from '@/lib/findings/audit';
import type { AuditInputs } from '@/lib/findings/examine';
import { badgeOf, type Rights } from '@/lib/findings/query';
import type { FindingsBadge, FleetRow } from '@/lib/fleet/row';
import type { Explanation } from '@/lib/operator/explain';
import { explainSilence, type OperatorState } from '@/lib/operator/silence';
import type { Permission } from '@/lib/rbac/permissions';
import { operatorState } from '@/lib/routing/causes';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Auditor } from '../audit/auditor';
import type { Cache } from '../cache/cache';
import type { Caller } from '../cluster/actor';

/** What requests read of routing and findings. As with the Cache, every way in demands a user. */
export class FindingsCache {
  constructor(
    private readonly auditor: Auditor,
    private readonly cache: Cache,
  ) {}

  /** The objects, for working out one control plane's affairs afresh. Reply only with what the permission covers. */
  async inputs(caller: Caller, wanted: Permission): Promise<AuditInputs> {
    await this.cache.open(caller, wanted);
    return this.auditor.audit.inputs;
  }

  /** The audit, brought up to date, and the rights by which to filter it. */
  async open(caller: Caller, namespace?: string): Promise<{ audit: Audit; rights: Rights; stale: boolean }> {
    const [visibility, platformAdmin] = await Promise.all([caller.visibilityWith(namespace), caller.isPlatformAdmin()]);
    this.cache.watches.requireStarted();
    const stale = !(await this.auditor.catchUpBriefly()) || this.cache.watches.isStale;
    return { audit: this.auditor.audit, rights: { visibility, platformAdmin }, stale };
  }

  get operator(): OperatorState {
    return operatorState(this.auditor.audit.inputs.network, Date.now());
  }

  /** For a control plane that the user has already been allowed. */
  silenceAbout(controlPlane: ControlPlane): Explanation | undefined {
    const { network, kubeconfigs } = this.auditor.audit.inputs;
    return explainSilence(controlPlane, network.fleet, kubeconfigs, this.operator);
  }

  /** For rows that the user has already been allowed. It does not wait: a notice follows if a badge changes. */
  withBadges<Page extends { items: FleetRow[] }>(page: Page): Page {
    const badge = (row: FleetRow): FindingsBadge | undefined => badgeOf(this.auditor.audit.findingsOf(row));
    return { ...page, items: page.items.map((row) => ({ ...row, findings: badge(row) })) };
  }
}
