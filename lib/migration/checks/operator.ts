import { keyOf } from '../../kube/object';
import { parseCount } from '../../kube/quota';
import { acknowledgeable, issue, type Issue, type PlanIssues } from '../issue';
import { isControlPlane } from '../layout';
import { MEBIBYTE, operatorMemory } from '../memory';
import { describeOperator, isRenewed, memoryLimitOf } from '../operator';
import type { Survey } from '../survey';

/** The advice leaves room for the fleet to grow. */
const HEADROOM = 1.5;

export function operatorChecks(survey: Survey, image: string | undefined): PlanIssues {
  const { operators, operatorLeases, takenAt } = survey;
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
      ...acknowledgeable(memoryShortfalls(survey)),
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

function memoryShortfalls({ operators, objects, secretBytes }: Survey): Issue[] {
  const needed = operatorMemory(objects.filter(isControlPlane).length, secretBytes);
  const mebibytes = (bytes: number): number => Math.ceil(bytes / MEBIBYTE);
  const advised = Math.ceil(mebibytes(needed * HEADROOM) / 64) * 64;
  return operators.flatMap((deployment) => {
    const limit = memoryLimitOf(deployment) ?? '0';
    const { namespace, name, container } = describeOperator(deployment);
    // Kubernetes takes a limit of zero for none.
    const isShort = parseCount(limit) > 0 && parseCount(limit) < needed;
    return issue(
      'OperatorMemory',
      isShort ? [keyOf(deployment.metadata)] : [],
      `The new operator may be killed for lack of memory. It caches every Secret of the cluster (${mebibytes(secretBytes)} MiB now), so it will need about ${mebibytes(needed)}Mi, and its limit is ${limit}.`,
      `Raise the limit with "kubectl --namespace ${namespace} set resources deployment/${name} --containers ${container} --limits memory=${advised}Mi", and in the manifest that the Deployment comes from.`,
    );
  });
}
