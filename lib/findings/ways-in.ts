import type { InsideCredential } from '../access/api';
import { KPLANE_NAMESPACE } from '../kplane';
import type { RoleBinding, Subject } from '../kube/core';
import type { KubeObject } from '../kube/object';
import { CLUSTER_ROLE_BINDINGS, qualifiedName, ROLE_BINDINGS } from '../kube/resources';
import { VIEW_ROLE } from '../access/view-role';

/** What a control plane holds that has to do with signing in to it. */
export interface Inventory {
  accounts: KubeObject[];
  bindings: RoleBinding[];
  /** The Secrets that hold a ServiceAccount's token or a bootstrap token. */
  tokens: KubeObject[];
  signingRequests: KubeObject[];
}

export type WayIn = Pick<InsideCredential, 'resource' | 'namespace' | 'name'>;

/** A rotation after an exposure replaces both of these accounts. */
const REPLACED = ['controlplane-admin', 'planedeck-view'];
const isReplaced = ({ namespace, name }: { namespace?: string; name: string }): boolean =>
  namespace === KPLANE_NAMESPACE && REPLACED.includes(name);

/** Kubernetes binds these groups only to the roles below, which reveal nothing of what a control plane holds. */
const EVERYONE = /^system:(authenticated|unauthenticated|anonymous|serviceaccounts?(:.*)?)$/;
const PUBLIC_ROLES = /^system:(basic-user|discovery|public-info-viewer|[\w-]+-discovery)$/;

/**
 * The objects through which someone who was once an admin could get in again. Nothing says who made them, so all are
 * listed but Kubernetes' and kplane's own. An admin can write any label, so those are known by whom they bind.
 */
export function waysInAmong({ accounts, bindings, tokens, signingRequests }: Inventory): WayIn[] {
  const named = (resource: string, { metadata: { namespace, name } }: KubeObject): WayIn => ({
    resource,
    namespace,
    name,
  });
  return [
    ...bindings
      .filter((binding) => !(binding.subjects ?? []).every((subject) => isExpected(subject, binding)))
      .map((each) => named(qualifiedName(each.metadata.namespace ? ROLE_BINDINGS : CLUSTER_ROLE_BINDINGS), each)),
    ...tokens.map((each) => named('secrets', each)),
    ...signingRequests.map((each) => named('certificatesigningrequests.certificates.k8s.io', each)),
    // Every namespace has the account `default`, which can do nothing until a binding names it.
    ...accounts
      .filter(({ metadata }) => metadata.name !== 'default' && !isReplaced(metadata))
      .map((each) => named('serviceaccounts', each)),
  ];
}

function isExpected(subject: Subject, { metadata, roleRef }: RoleBinding): boolean {
  const { kind, name, namespace } = subject;
  if (kind === 'ServiceAccount' && isReplaced(subject)) return name !== 'planedeck-view' || roleRef.name === VIEW_ROLE;
  if (kind === 'Group' && name === 'system:masters') return true;
  const isDefault = metadata.name.startsWith('system:') && roleRef.name !== 'cluster-admin';
  if (kind === 'ServiceAccount') return isDefault && namespace === 'kube-system' && name !== 'default';
  return isDefault && name.startsWith('system:') && (!EVERYONE.test(name) || PUBLIC_ROLES.test(roleRef.name));
}
