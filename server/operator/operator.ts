import { tokenExpiry } from '@/lib/control-planes/kubeconfig';
import { KUBECONFIG_KEYS, NAME_LABEL } from '@/lib/kplane';
import type { Secret } from '@/lib/kube/core';
import { labelFault, subdomainFault } from '@/lib/kube/dns';
import type { Ref } from '@/lib/kube/object';
import { SECRETS } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { hash8 } from '@/lib/names/parts';
import type { Explanation } from '@/lib/operator/api';
import type { KubeconfigRecord } from '@/lib/operator/outdated';
import { explainSilence, type OperatorState } from '@/lib/operator/silence';
import { operatorState } from '@/lib/routing/causes';
import type { Network } from '@/lib/routing/network';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Manager } from '../cluster/manager';
import { NetworkWatch } from '../cluster/network';
import type { Watches } from '../cluster/watches';
import { wakeOperator } from './waker';

/** What Planedeck knows of kplane's operator. The leader also wakes it. */
export class Operator {
  readonly kubeconfigs: Store<KubeconfigRecord>;
  private readonly network: Network;

  constructor(
    private readonly manager: Manager,
    networkWatch: NetworkWatch,
  ) {
    this.network = networkWatch.network;
    this.kubeconfigs = watchKubeconfigs(manager.watches);
    manager.lead((term) => wakeOperator(manager, this.kubeconfigs, term));
  }

  get state(): OperatorState {
    return operatorState(this.network, Date.now());
  }

  /** False too where that cannot be known. */
  async lacksSecret(ref: Ref): Promise<boolean> {
    if (subdomainFault(ref.name) || labelFault(ref.namespace ?? '')) return true;
    return this.manager.service.get(SECRETS, ref).then(
      (secret) => !secret,
      () => false,
    );
  }

  silenceAbout(controlPlane: ControlPlane): Explanation | undefined {
    return explainSilence(controlPlane, this.network.fleet, this.kubeconfigs, this.state);
  }
}

/** Follows when each kubeconfig expires, and where it leads. */
function watchKubeconfigs(watches: Watches): Store<KubeconfigRecord> {
  const records = new Store<KubeconfigRecord>();
  watches.add<KubeconfigRecord>(SECRETS, records, {
    feature: 'Finding expired and outdated kubeconfigs',
    labelSelector: NAME_LABEL,
    keep: withoutCredentials,
  });
  return records;
}

/** No credential stays in memory: not the data, and not the annotation into which kubectl copies it. */
function withoutCredentials({ metadata: { namespace, name, resourceVersion }, data }: Secret): KubeconfigRecord {
  const [internal = '', external = ''] = [KUBECONFIG_KEYS.internal, KUBECONFIG_KEYS.external].map((key) =>
    Buffer.from(data?.[key] ?? '', 'base64').toString(),
  );
  // Patterns and not a YAML parser, since this runs for the whole fleet at every start.
  const token = /\btoken"?:\s*["']?([\w.-]+)/.exec(internal)?.[1];
  // A hash, since a matched substring would keep the whole file alive.
  const serverIn = (text: string): string => hash8(/\bserver"?:\s*["']?([^\s"']+)/.exec(text)?.[1] ?? '');
  return {
    metadata: { namespace, name, resourceVersion },
    expiresAt: tokenExpiry(token),
    servers: { internal: serverIn(internal), external: serverIn(external || internal) },
  };
}
