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

/** For a cache: drops an object's managed fields, but for what `gitOpsToolOf` reads. */
export function keepGitOpsManager<T extends KubeObject>(object: T): T {
  const { manager } = object.metadata.managedFields?.find(({ manager = '' }) => ARGO_MANAGER.test(manager)) ?? {};
  object.metadata.managedFields = manager ? [{ manager }] : undefined;
  return object;
}
