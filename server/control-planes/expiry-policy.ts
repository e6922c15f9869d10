import { kubectlWarning } from '@/lib/control-planes/expiry-warning';
import type { Fleet } from '@/lib/fleet/fleet';
import type { ProxyPolicy } from '../access/proxy/policy';
import type { IdleCounts } from './idle-counts';

/** Has the proxy count people's requests as use, open ones too, and warn them of an expiry. Controllers are no use. */
export function expiryPolicy(fleet: Fleet, idle: IdleCounts): ProxyPolicy {
  return {
    admit({ grant, controlPlane }) {
      if (!grant.isControllers) idle.noteUse(controlPlane);
    },
    keepsOpen({ grant, controlPlane }) {
      if (!grant.isControllers) idle.noteUse(controlPlane);
      return true;
    },
    warnings({ grant, controlPlane }) {
      const warning = !grant.isControllers && kubectlWarning(controlPlane, fleet, Date.now());
      return warning ? [warning] : undefined;
    },
  };
}
