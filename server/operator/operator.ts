import type { Store } from '@/lib/kube/store';
import type { Explanation } from '@/lib/operator/api';
import type { KubeconfigRecord } from '@/lib/operator/outdated';
import { explainSilence, type OperatorState } from '@/lib/operator/silence';
import { operatorState } from '@/lib/routing/causes';
import type { Network } from '@/lib/routing/network';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Manager } from '../cluster/manager';
import { NetworkWatch } from '../cluster/network';
import { watchKubeconfigs } from './kubeconfig-watch';
import { wakeOperator } from './waker';

/** What Planedeck knows of kplane's operator. The leader also wakes it. */
export class Operator {
  readonly kubeconfigs: Store<KubeconfigRecord>;
  private readonly network: Network;

  constructor(manager: Manager) {
    this.network = manager.use(NetworkWatch).network;
    this.kubeconfigs = watchKubeconfigs(manager.watches);
    manager.lead((term) => wakeOperator(manager, this.kubeconfigs, term));
  }

  get state(): OperatorState {
    return operatorState(this.network, Date.now());
  }

  silenceAbout(controlPlane: ControlPlane): Explanation | undefined {
    return explainSilence(controlPlane, this.network.fleet, this.kubeconfigs, this.state);
  }
}
