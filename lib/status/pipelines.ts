import { isPipelinesNamespace } from '../install/confinement';
import type { KubeObject } from '../kube/object';
import { PIPELINES_NAMESPACE as NAME } from '../state';
import { failing, ok, type Check, type Outcome } from './api';

/** What Planedeck's user lacks of the role planedeck-pipelines. */
interface Rights {
  user: string;
  missing: string[];
}

/** For an installation that allows an issuer: whether Planedeck can make tokens for jobs. */
export function pipelinesCheck(namespace: KubeObject | undefined, rights: Rights): Check {
  return { id: 'pipelines', title: 'Pipelines', ...outcomeOf(namespace, rights) };
}

function outcomeOf(namespace: KubeObject | undefined, { user, missing }: Rights): Outcome {
  const install = 'set pipelines.issuers in the Helm chart, or without Helm run "planedeck install".';
  if (!namespace || namespace.metadata.deletionTimestamp)
    return failing(
      `No job can sign in, because the namespace ${NAME} is missing or is being deleted.`,
      `To make it, ${install}`,
    );
  if (!isPipelinesNamespace(namespace))
    return failing(
      `No job can sign in, because the namespace ${NAME} was not made for Planedeck.`,
      `Delete it once nobody needs what it holds. Then ${install}`,
    );
  if (missing.length === 0) return ok(`${user} can make tokens for pipelines in ${NAME}.`);
  return {
    ...failing(
      `${user} lacks permissions that pipelines need.`,
      `Set pipelines.issuers in the Helm chart, or without Helm bind the ClusterRole planedeck-pipelines to that user in ${NAME}.`,
    ),
    details: missing,
  };
}
