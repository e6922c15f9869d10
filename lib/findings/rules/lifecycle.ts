import { pathOf } from '../../schemas/control-plane';
import type { Fleet } from '../../fleet/fleet';
import { labelFault } from '../../kube/dns';
import type { Store } from '../../kube/store';
import { managementNamespace } from '../../names/operator';
import type { KubeconfigRecord } from '../../operator/outdated';
import type { ControlPlane } from '../../schemas/kplane';
import type { Observation } from '../finding';

const STUCK_AFTER_MS = 5 * 60_000;

export function deletionObservations(controlPlane: ControlPlane): Observation[] {
  const { deletionTimestamp, finalizers = [] } = controlPlane.metadata;
  if (!deletionTimestamp || finalizers.length === 0) return [];
  const message = `It has been deleting since ${deletionTimestamp}, and waits for ${finalizers.join(' and ')}.`;
  // The operator never finalizes an invalid path, so there is nothing to wait for.
  const from = labelFault(pathOf(controlPlane)) ? undefined : Date.parse(deletionTimestamp) + STUCK_AFTER_MS;
  return [{ code: 'StuckDeleting', message, from }];
}

export function kubeconfigObservations({ status }: ControlPlane, kubeconfigs: Store<KubeconfigRecord>): Observation[] {
  const { namespace, name } = status?.kubeconfigSecretRef ?? {};
  const from = name ? kubeconfigs.get({ namespace, name })?.expiresAt : undefined;
  if (from === undefined) return [];
  const message = `The token in its kubeconfig expired at ${new Date(from).toISOString()}.`;
  return [{ code: 'KubeconfigExpired', message, from }];
}

export function namingObservations(controlPlane: ControlPlane, fleet: Fleet): Observation[] {
  const { metadata, spec } = controlPlane;
  const observations: Observation[] = [];
  if (!spec.virtual?.clusterPath && !fleet.claims.of(metadata.name)?.destroyed) {
    const message = `Its spec sets no cluster path, so the path defaults to its name, "${metadata.name}".`;
    observations.push({ code: 'ClusterPathImplicit', message });
  }
  const { value, parts } = managementNamespace(metadata, { ...fleet.naming, profile: 'namespaced' });
  const dropsNamespace = parts.some(({ role, cut }) => role === 'namespace' && cut);
  if (dropsNamespace && value === fleet.managementNamespaceOf(controlPlane)) {
    const message = `Its management namespace "${value}" was shortened, and no longer shows whose it is.`;
    observations.push({ code: 'NamespaceDroppedFromName', message });
  }
  return observations;
}
