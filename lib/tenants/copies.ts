import { AppError } from '../errors';
import { isMap } from '../json';
import type { Role, RoleBinding } from '../kube/core';
import { labelFault } from '../kube/dns';
import { labelKeyFault, matchesLabels, parseSelector, type Labels } from '../kube/labels';
import { compareText, MANAGED_BY, type KubeObject, type ObjectMeta } from '../kube/object';
import { memberRoleOf, subjectsOf } from './subjects';

/* Which Roles and RoleBindings are copied into projects, and what a copy looks like. Other tools' objects are not. */

/** A mark by which another tool's objects are known. For `owner`, the key is a kind, or `Kind.group`. */
export interface ManagerRule {
  tool: string;
  by: 'label' | 'annotation' | 'owner';
  key: string;
  value?: string;
}

export const HNC = 'HNC';
const HNC_SOURCE_LABEL = 'hnc.x-k8s.io/inherited-from';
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

/** On a copy, as a label and as an annotation: the namespace of its original. */
export const SOURCE_KEY = 'planedeck.dev/inherited-from';

/** Members' copies have names of their own, so that a project's owner cannot shadow, and so shut out, the parent's. */
export const MEMBER_COPY_PREFIX = 'planedeck:inherited:';

/** Where an object says that it was copied from, by Planedeck or by HNC. */
export function sourceOf({ metadata: { labels, annotations } }: KubeObject): string | undefined {
  return labels?.[SOURCE_KEY] ?? annotations?.[SOURCE_KEY] ?? labels?.[HNC_SOURCE_LABEL];
}

/** None of the original's labels or annotations come along: to another tool they could mean "this is mine". */
function copyMeta({ metadata }: KubeObject, namespace: string, name = metadata.name): ObjectMeta {
  const source = { [SOURCE_KEY]: metadata.namespace ?? '' };
  return { name, namespace, labels: { ...MANAGED_BY, ...source }, annotations: source };
}

export function copyRole(role: Role, namespace: string): Role {
  return { metadata: copyMeta(role, namespace), rules: role.rules };
}

export function copyBinding(binding: RoleBinding, namespace: string): RoleBinding {
  const { metadata, roleRef } = binding;
  const name = memberRoleOf(binding) && `${MEMBER_COPY_PREFIX}${metadata.namespace}:${metadata.name}`;
  return { metadata: copyMeta(binding, namespace, name), roleRef, subjects: subjectsOf(binding) };
}

/** JSON with its keys in order and nothing empty, as the API server may give either back differently. */
function canonical(value: unknown): string {
  const filled = (map: object): [string, unknown][] => Object.entries(map).filter(([, field]) => field !== '');
  const tidy = (map: object): object => Object.fromEntries(filled(map).sort(([a], [b]) => compareText(a, b)));
  return JSON.stringify(value ?? [], (_, inner: unknown) => (isMap(inner) ? tidy(inner) : inner));
}

/** Either kind of object that is inherited. */
export type Inheritable = Role & Partial<RoleBinding>;

export function isFaithful(actual: Inheritable, wanted: Inheritable): boolean {
  const { labels, annotations, finalizers, ownerReferences } = actual.metadata;
  const source = sourceOf(wanted);
  return (
    labels?.[SOURCE_KEY] === source &&
    annotations?.[SOURCE_KEY] === source &&
    !finalizers?.length &&
    !ownerReferences?.length &&
    (['rules', 'roleRef', 'subjects'] as const).every((field) => canonical(actual[field]) === canonical(wanted[field]))
  );
}

const PROPAGATE = 'propagate.hnc.x-k8s.io/';
const SELECTORS = ['select', 'treeSelect', 'none', 'all'] as const;
const TRUE = /^(1|t|T|true|True|TRUE)$/;
const FALSE = /^(0|f|F|false|False|FALSE)$/;

export interface Destination {
  /** The namespace, then its ancestors. */
  line: string[];
  labels?: Labels;
}

/** Why HNC's rules keep an object out of a namespace; undefined if they do not. What cannot be read stops it, as in HNC. */
export function exclusionOf({ metadata }: KubeObject, destination: Destination): string | undefined {
  if (metadata.finalizers?.length) return 'It has finalizers.';
  const [selector, second] = SELECTORS.filter((each) => metadata.annotations?.[PROPAGATE + each]);
  if (!selector) return undefined;
  if (second) return `It has more than one ${PROPAGATE}* annotation.`;
  const selected = selects(selector, metadata.annotations?.[PROPAGATE + selector]?.trim() ?? '', destination);
  if (selected) return undefined;
  return `Its annotation ${PROPAGATE}${selector} ${selected === undefined ? 'cannot be read' : 'leaves this namespace out'}.`;
}

/** Whether HNC's rules let an object into any namespace, whatever its name and its labels are. */
export function isUnrestricted(object: KubeObject): boolean {
  const { annotations = {} } = object.metadata;
  return (
    !annotations[`${PROPAGATE}select`] && !annotations[`${PROPAGATE}treeSelect`] && !exclusionOf(object, { line: [] })
  );
}

function selects(
  selector: (typeof SELECTORS)[number],
  text: string,
  { line, labels }: Destination,
): boolean | undefined {
  if (selector === 'none' || selector === 'all') {
    if (!TRUE.test(text) && !FALSE.test(text)) return undefined;
    return selector === 'all' || FALSE.test(text);
  }
  if (selector === 'treeSelect') {
    const terms = text.split(',').map((term) => term.trim());
    const positive = terms.filter((term) => !term.startsWith('!'));
    if (positive.length > 1 || terms.some((term) => labelFault(term.replace(/^!/, '')))) return undefined;
    return terms.every((term) => (term.startsWith('!') ? !line.includes(term.slice(1)) : line.includes(term)));
  }
  if (text.includes('!=')) return undefined;
  // The depth labels come from the tree, never from the Namespace, where a tenant might write them.
  const own = Object.entries(labels ?? {}).filter(([key]) => !key.endsWith('.tree.hnc.x-k8s.io/depth'));
  const depths = line.map((name, depth) => [`${name}.tree.hnc.x-k8s.io/depth`, String(depth)]);
  try {
    return matchesLabels(parseSelector(text), Object.fromEntries([...own, ...depths]) as Labels);
  } catch {
    return undefined;
  }
}
