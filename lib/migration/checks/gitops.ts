import type { KubeObject } from '../../kube/object';
import { acknowledgeable, issue, type PlanIssues } from '../issue';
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

export function gitOpsChecks(objects: KubeObject[]): Partial<PlanIssues> {
  const managed = objects.flatMap((object) => {
    const tool = toolOf(object);
    return tool ? `${idOf(object)} (${tool})` : [];
  });
  return {
    blockers: acknowledgeable(
      issue(
        'GitOpsManaged',
        managed,
        'A deployment tool manages these. It could put the old objects back, prune the new ones, or restart the operator.',
        'Suspend its sync and acknowledge that you have. Commit the new manifests before you resume it.',
      ),
    ),
  };
}
