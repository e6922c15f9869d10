import { keyOf } from '../../kube/object';
import { issue, type Verdict } from '../issue';
import { describeOperator, isRenewed } from '../operator';
import type { Survey } from '../survey';

export function operatorChecks({ operators, operatorLeases, takenAt }: Survey, image: string | undefined): Verdict {
  const found = operators.map(describeOperator);
  const running = new Set(found.filter(({ replicas }) => replicas > 0).map(({ namespace }) => namespace));
  const strays = operatorLeases.filter(
    (lease) => isRenewed(lease, takenAt) && !running.has(lease.metadata.namespace ?? ''),
  );
  return {
    blockers: [
      ...issue(
        'SeveralOperators',
        found.length > 1 ? found.map(keyOf) : [],
        "More than one Deployment looks like kplane's operator.",
        'Delete those that are not in use.',
      ),
      ...issue(
        'OperatorLeaseHeld',
        strays.map(({ metadata }) => `Lease ${keyOf(metadata)}`),
        'An operator that Planedeck cannot stop is still renewing its Lease.',
        'Stop it wherever it runs, and wait for the Lease to expire.',
      ),
      ...issue(
        'OldOperatorImage',
        found.filter((operator) => operator.image === image).map((operator) => operator.image),
        'That is the image in use now, and it cannot work with namespaced CRDs.',
        'Name the namespaced release, or name none and start the operator yourself.',
      ),
    ],
    warnings: [
      ...issue(
        'NoOperator',
        found.length === 0 ? ['Deployment'] : [],
        'No operator was found, so none will be stopped or started.',
        'Start a namespaced operator afterwards, before the tokens in the kubeconfigs expire.',
      ),
      ...issue(
        'OperatorLeftStopped',
        image ? [] : found.map(keyOf),
        'No image was named, so the operator will be left stopped.',
        'Name the namespaced release now, or start it before the tokens in the kubeconfigs expire.',
      ),
    ],
  };
}
