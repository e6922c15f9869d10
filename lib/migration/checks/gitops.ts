import { gitOpsToolOf } from '../../kube/gitops';
import type { KubeObject } from '../../kube/object';
import type { Issue } from '../api';
import { issue } from '../issue';
import { idOf } from '../layout';

function toolOf(object: KubeObject): string | undefined {
  const marks = { ...object.metadata.labels, ...object.metadata.annotations };
  const isHelms =
    'meta.helm.sh/release-name' in marks ||
    'helm.sh/chart' in marks ||
    marks['app.kubernetes.io/managed-by'] === 'Helm';
  return gitOpsToolOf(object) ?? (isHelms ? 'Helm' : undefined);
}

export function gitOpsChecks(objects: KubeObject[]): Issue[] {
  const managed = objects.flatMap((object) => {
    const tool = toolOf(object);
    return tool ? `${idOf(object)} (${tool})` : [];
  });
  return issue('GitOpsManaged', managed);
}
