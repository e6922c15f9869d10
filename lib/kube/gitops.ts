import { mergePatched } from './merge-patch';
import type { KubeObject } from './object';

/** The labels and annotations by which a tool that keeps applying a repository knows its objects. */
const GITOPS_MARKS = {
  'Argo CD': ['argocd.argoproj.io/tracking-id', 'argocd.argoproj.io/instance'],
  Flux: ['kustomize.toolkit.fluxcd.io/name', 'helm.toolkit.fluxcd.io/name'],
};

/** Before version 3, Argo CD's only mark is a label that charts use too. Its field manager tells. */
const ARGO_MANAGER = /^argocd-(application-)?controller$/;

/** The tool that would create an object again if it were deleted. Helm by itself would not. */
export function gitOpsToolOf({ metadata: { labels, annotations, managedFields } }: KubeObject): string | undefined {
  if (managedFields?.some(({ manager = '' }) => ARGO_MANAGER.test(manager))) return 'Argo CD';
  const marks = { ...labels, ...annotations };
  return Object.entries(GITOPS_MARKS).find(([, keys]) => keys.some((key) => key in marks))?.[0];
}

/** With those above, what has a tool prune an object that is not in its source. Argo CD before version 3 uses the last. */
const PRUNING_MARKS = [
  ...Object.values(GITOPS_MARKS).flat(),
  'kustomize.toolkit.fluxcd.io/namespace',
  'helm.toolkit.fluxcd.io/namespace',
  'applyset.kubernetes.io/part-of',
  'app.kubernetes.io/instance',
];

/** For an object that no repository holds, such as a copy: it without the marks that would have it pruned, and those. */
export function withoutPruningMarks<T extends KubeObject>(object: T): { object: T; marks: string[] } {
  const { labels = {}, annotations = {} } = object.metadata;
  const marks = PRUNING_MARKS.filter((key) => key in labels || key in annotations);
  const removal = (map: object): object | undefined => {
    const keys = marks.filter((key) => key in map);
    return keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, null])) : undefined;
  };
  return {
    object: mergePatched(object, { metadata: { labels: removal(labels), annotations: removal(annotations) } }),
    marks,
  };
}

/** For a cache: drops an object's managed fields, but for what `gitOpsToolOf` reads. */
export function keepGitOpsManager<T extends KubeObject>(object: T): T {
  const { manager } = object.metadata.managedFields?.find(({ manager = '' }) => ARGO_MANAGER.test(manager)) ?? {};
  object.metadata.managedFields = manager ? [{ manager }] : undefined;
  return object;
}
