import type { FleetWatch } from '../cluster/fleet-watch';
import type { NoticeHub } from '../cluster/notices';
import type { RbacWatch } from '../cluster/rbac-watch';
import type { Config } from '../config';
import type { KubeClient } from '../kube/client';
import { LedgerStore } from './ledger';
import { reconcileTenants } from './reconciler';
import { sweepTenants } from './sweep';
import { Tenants } from './tenants';
import { TenantWatch } from './watch';

/** Call it before the watches run. `lead` starts the loops that only the leader runs. */
export function startTenants(
  client: KubeClient,
  source: FleetWatch,
  rbac: RbacWatch,
  config: Config,
  notices: NoticeHub,
  signal: AbortSignal,
): { tenants: Tenants; lead(term: AbortSignal): void } {
  const watch = new TenantWatch(source, rbac, config);
  source.fleet.ancestorsOf = (namespace) => watch.forest.lineOf(namespace).slice(1);
  const ledger = new LedgerStore(client);
  const shown = new Set<string>();
  watch.onChange((namespace) => {
    const wasShown = shown.delete(namespace);
    if (watch.forest.has(namespace)) shown.add(namespace);
    if (wasShown || shown.has(namespace)) notices.publish({ topic: 'tenant', namespace });
  }, signal);
  return {
    tenants: new Tenants(watch, source, ledger),
    lead(term) {
      reconcileTenants(client, watch, term);
      sweepTenants(client, watch, ledger, term);
    },
  };
}
