import { AppError } from '../errors';
import { labelKeyFault } from '../kube/labels';
import { MANAGED_BY, type KubeObject } from '../kube/object';

/** A mark by which another tool's objects are known. For `owner`, the key is a kind, or `Kind.group`. */
export interface ManagerRule {
  tool: string;
  by: 'label' | 'annotation' | 'owner';
  key: string;
  value?: string;
}

export const HNC = 'HNC';
export const HNC_SOURCE_LABEL = 'hnc.x-k8s.io/inherited-from';
const ARGO_TRACKING = 'argocd.argoproj.io/tracking-id';
const [MANAGED_BY_LABEL, PLANEDECK] = Object.entries(MANAGED_BY)[0] as [string, string];

/** Reads `Tool=label:key`, `Tool=annotation:key=value` or `Tool=owner:Kind.group`. */
export function parseManagerRule(text: string): ManagerRule {
  const [, tool, by, key = '', value] = /^([^=]+)=(label|annotation|owner):([^=]+)(?:=(.*))?$/.exec(text.trim()) ?? [];
  if (!tool || labelKeyFault(key) || (by === 'owner' && value !== undefined)) {
    throw new AppError(
      'Invalid',
      'It must be TOOL=label:KEY[=VALUE], TOOL=annotation:KEY[=VALUE] or TOOL=owner:KIND[.GROUP].',
    );
  }
  return { tool: tool.trim(), by: by as ManagerRule['by'], key, value };
}

// HNC's copies keep other tools' marks, and Flux's releases carry Helm's, so the order matters.
const BUILT_IN = [
  `${HNC}=label:${HNC_SOURCE_LABEL}`,
  'Crossplane=annotation:rbac.crossplane.io/aggregated-by-crossplane',
  'Argo CD=label:argocd.argoproj.io/instance',
  'Flux=label:kustomize.toolkit.fluxcd.io/name',
  'Flux=label:helm.toolkit.fluxcd.io/name',
  'Helm=annotation:meta.helm.sh/release-name',
  'Rancher=label:cattle.io/creator=norman',
  'Rancher=label:objectset.rio.cattle.io/hash',
  'OpenShift=annotation:openshift.io/description',
  'Capsule=label:projectcapsule.dev/tenant',
  'Capsule=label:capsule.clastix.io/tenant',
  'Capsule=label:capsule.clastix.io/role-binding',
  'Capsule=owner:Tenant.capsule.clastix.io',
].map(parseManagerRule);

function matches({ by, key, value }: ManagerRule, { metadata }: KubeObject): boolean {
  if (by === 'owner') {
    const owners = metadata.ownerReferences ?? [];
    return owners.some(({ kind, apiVersion }) => key === kind || key === `${kind}.${apiVersion.split('/')[0]}`);
  }
  const marks = (by === 'label' ? metadata.labels : metadata.annotations) ?? {};
  return Object.hasOwn(marks, key) && (value === undefined || marks[key] === value);
}

/** The tool that manages an object, unless that is Planedeck or nobody. */
export function managerOf(object: KubeObject, configured: readonly ManagerRule[] = []): string | undefined {
  const { namespace, name, labels, annotations, ownerReferences: [owner] = [] } = object.metadata;
  const isMatch = (rule: ManagerRule): boolean => matches(rule, object);
  const rule = configured.find(isMatch) ?? BUILT_IN.find(isMatch);
  if (rule) return rule.tool;
  // An id that names another object came along when that was copied, and Argo CD ignores it too.
  if (annotations?.[ARGO_TRACKING]?.endsWith(`:${namespace}/${name}`)) return 'Argo CD';
  if (owner?.kind === 'Namespace' && name.startsWith('crossplane-')) return 'Crossplane';
  const declared = labels?.[MANAGED_BY_LABEL];
  if (declared && declared !== PLANEDECK) return declared;
  return owner && `${owner.kind} ${owner.name}`;
}
