import { isRenewed } from '../../kube/lease';
import { keyOf } from '../../kube/object';
import { parseCount } from '../../kube/quota';
import type { Issue } from '../api';
import { issue } from '../issue';
import { isControlPlane } from '../layout';
import { MEBIBYTE, operatorMemory } from '../memory';
import { describeOperator, memoryLimitOf } from '../operator';
import type { Survey } from '../survey';

/** The advice leaves room for the fleet to grow. */
const HEADROOM = 1.5;

export function operatorChecks(survey: Survey, image: string | undefined): Issue[] {
  const { operators, operatorLeases, takenAt } = survey;
  const found = operators.map(describeOperator);
  const running = new Set(found.filter(({ replicas }) => replicas > 0).map(({ namespace }) => namespace));
  const strays = operatorLeases.filter(
    (lease) => isRenewed(lease, takenAt) && !running.has(lease.metadata.namespace ?? ''),
  );
  return [
    ...issue('SeveralOperators', found.length > 1 ? found.map(keyOf) : []),
    ...issue(
      'OperatorLeaseHeld',
      strays.map(({ metadata }) => `Lease ${keyOf(metadata)}`),
    ),
    ...issue(
      'OldOperatorImage',
      found.filter((operator) => operator.image === image).map((operator) => operator.image),
    ),
    ...memoryShortfalls(survey),
    ...issue('NoOperator', found.length === 0 ? ['Deployment'] : []),
    ...issue('OperatorLeftStopped', image ? [] : found.map(keyOf)),
  ];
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
    return issue('OperatorMemory', isShort ? [keyOf(deployment.metadata)] : [], {
      message: `The new operator may be killed for lack of memory. It caches every Secret of the cluster (${mebibytes(secretBytes)} MiB now), so it will need about ${mebibytes(needed)}Mi, and its limit is ${limit}.`,
      remedy: `Raise the limit with "kubectl --namespace ${namespace} set resources deployment/${name} --containers ${container} --limits memory=${advised}Mi", and in the manifest that the Deployment comes from.`,
    });
  });
}
