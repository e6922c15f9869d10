import type { KubeObject } from '../../kube/object';
import type { Issue } from '../api';
import { issue } from '../issue';
import { idOf } from '../layout';

const MARKS = {
  'Argo CD': ['argocd.argoproj.io/tracking-id', 'argocd.argoproj.io/instance'],
  Flux: ['kustomize.toolkit.fluxcd.io/name', 'helm.toolkit.fluxcd.io/name'],
  Helm: ['meta.helm.sh/release-name', 'helm.sh/chart'],
};

function toolOf({ metadata: { labels, annotations } }: KubeObject): string | undefined {
  const marks = { ...labels, ...annotations };
  const [tool] = Object.entries(MARKS).find(([, keys]) => keys.some((key) => key in marks)) ?? [];
  return tool ?? (labels?.['app.kubernetes.io/managed-by'] === 'Helm' ? 'Helm' : undefined);
}

export function gitOpsChecks(objects: KubeObject[]): Issue[] {
  const managed = objects.flatMap((object) => {
    const tool = toolOf(object);
    return tool ? `${idOf(object)} (${tool})` : [];
  });
  return issue('GitOpsManaged', managed);
}
