import { VIEW_ROLE } from '../access/view-role';
import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from '../admission/configuration';
import { isStored } from '../explore/types';
import { KPLANE_NAMESPACE } from '../kplane';
import type { Subject } from '../kube/core';
import { keyOf, type Ref } from '../kube/object';
import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  qualifiedName,
  RBAC_GROUP,
  ROLE_BINDINGS,
  ROLES,
  type Resource,
} from '../kube/resources';
import type { ApiType } from '../mapper/type';
import { holdsCredential } from './credentials';
import { CRD_TYPE, ruleOf } from './kinds';
import type { Content } from './values';

/* What a snapshot holds, and in which order. Types go by their qualified names, such as `deployments.apps`. */

export { CRD_TYPE, type Content };

export const WEBHOOK_TYPES = [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS].map(qualifiedName);
const BINDING_TYPES = [ROLE_BINDINGS, CLUSTER_ROLE_BINDINGS].map(qualifiedName);

/** What other objects need in order to be admitted. Kubernetes checks a pod's account and priority class, say. */
const FIRST = [
  CRD_TYPE,
  'namespaces',
  'serviceaccounts',
  ...[CLUSTER_ROLES, ROLES].map(qualifiedName),
  ...BINDING_TYPES,
  'priorityclasses.scheduling.k8s.io',
  'runtimeclasses.node.k8s.io',
  'storageclasses.storage.k8s.io',
  'servicecidrs.networking.k8s.io',
  // A StatefulSet that came before its claims would make new, empty ones.
  'persistentvolumeclaims',
  'persistentvolumes',
];
/** These mostly have owners, which then exist already. */
const DEPENDENTS = [
  'replicasets.apps',
  'controllerrevisions.apps',
  'jobs.batch',
  'pods',
  'endpoints',
  'endpointslices.discovery.k8s.io',
];
/** What would refuse or change the objects that came after it. */
const LAST = [
  'limitranges',
  'resourcequotas',
  'apiservices.apiregistration.k8s.io',
  ...['mutating', 'validating'].flatMap((phase) =>
    ['policies', 'policybindings'].map((noun) => `${phase}admission${noun}.admissionregistration.k8s.io`),
  ),
  ...WEBHOOK_TYPES,
];
const ORDER = [...FIRST, '*', ...DEPENDENTS, ...LAST];

export const isRestoredLast = (type: Resource): boolean => LAST.includes(qualifiedName(type));

/** In the order of a restore. */
export function savedTypes(types: ApiType[]): ApiType[] {
  const rankOf = (type: ApiType): number =>
    ORDER.indexOf(ORDER.includes(qualifiedName(type)) ? qualifiedName(type) : '*');
  return types
    .filter((type) => isStored(type) && type.verbs.includes('create') && !ruleOf(qualifiedName(type)).isUnsaved)
    .sort((a, b) => rankOf(a) - rankOf(b));
}

export const LEFT_OUT = {
  credential: 'They give access to the control plane that they are in.',
  held: 'They hold a token or a key that could give access to the original.',
  builtIn: 'Every control plane has its own.',
  addon: 'They belong to an add-on, or to one of its objects, so the restore left them as they are.',
  going: 'They were being deleted.',
  people: 'They give users or groups access, so the copy does not bind those.',
  owner: 'Their owner is not there, so they no longer name it.',
  newer: 'They were created or changed while the restore ran, so it left them as they are.',
  address: 'Their cluster IP or node port was taken, so they have a new one.',
  unsaved: 'They describe a machine or a moment, so a restore does not write them.',
  derived: 'A controller makes them from other objects, so the restore left them to it.',
  controlled: 'The controller of their owner has changed or removed them since they were restored.',
  expired: 'They had finished, and Kubernetes has cleared them away again.',
  token: 'They hold a token of the original. Create them again if something here needs one.',
  disk: 'Their reclaim policy is Delete, so their disks may have been erased with them. A snapshot holds no disk.',
  volume: "The copy's reclaim policy is Retain, so that it cannot delete the original's disk.",
};

/** Planedeck leaves this ConfigMap for a garbage collector that is starting, to see that it works. */
export const CONTROLLERS_PROBE = { namespace: KPLANE_NAMESPACE, name: 'planedeck-controllers-probe' };

const OWN_BY_NAME = new Set([
  `configmaps ${keyOf(CONTROLLERS_PROBE)}`,
  `namespaces ${KPLANE_NAMESPACE}`,
  'configmaps kube-public/cluster-info',
  'configmaps kube-system/extension-apiserver-authentication',
  'configmaps kube-system/kube-apiserver-legacy-service-account-token-tracking',
  'services default/kubernetes',
  'endpoints default/kubernetes',
  'endpointslices.discovery.k8s.io default/kubernetes',
  'servicecidrs.networking.k8s.io kubernetes',
  'priorityclasses.scheduling.k8s.io system-cluster-critical',
  'priorityclasses.scheduling.k8s.io system-node-critical',
  `${qualifiedName(CLUSTER_ROLES)} ${VIEW_ROLE}`,
]);

/** kplane's operator writes this once, with the control plane's own host. No other control plane may be given it. */
export const isOfItsHost = (type: string, ref: Ref): boolean =>
  type === 'configmaps' && keyOf(ref) === 'kube-system/kubeadm-config';

export const TOKEN_SECRETS = ['kubernetes.io/service-account-token', 'bootstrap.kubernetes.io/token'];

/** Why an object is neither saved, nor changed or removed by a restore. */
export function reasonToLeave(type: string, object: Content): string | undefined {
  const { namespace, name, labels = {}, annotations = {} } = object.metadata;
  const isKplanes = (subject: Partial<Subject>): boolean => subject.namespace === KPLANE_NAMESPACE;
  if (
    (type === 'secrets' && TOKEN_SECRETS.includes(object.type as string)) ||
    (type === 'serviceaccounts' && isKplanes({ namespace })) ||
    subjectsOf(type, object).some(isKplanes)
  )
    return LEFT_OUT.credential;
  const isBuiltIn =
    OWN_BY_NAME.has(`${type} ${keyOf(object.metadata)}`) ||
    (type === 'configmaps' && name === 'kube-root-ca.crt') ||
    (type.endsWith(`.${RBAC_GROUP}`) && labels['kubernetes.io/bootstrapping'] === 'rbac-defaults') ||
    (type.startsWith('apiservices.') && 'kube-aggregator.kubernetes.io/automanaged' in labels) ||
    (type.endsWith('.flowcontrol.apiserver.k8s.io') && annotations['apf.kubernetes.io/autoupdate-spec'] === 'true');
  return isBuiltIn ? LEFT_OUT.builtIn : undefined;
}

function subjectsOf(type: string, object: Content): Subject[] {
  return BINDING_TYPES.includes(type) ? ((object.subjects as Subject[] | undefined) ?? []) : [];
}

const isAccount = ({ kind, name }: Subject): boolean =>
  kind === 'ServiceAccount' || /^system:serviceaccounts?(:|$)/.test(name);

/** A role that a binding gives to a user or a group, in the words of a plan. */
export interface Grant {
  who: { kind: string; name: string };
  access: string;
}

/** Undefined for what is no binding. Service accounts are left out, since they are part of the control plane. */
export function grantsOf(type: string, object: Content): Grant[] | undefined {
  if (!BINDING_TYPES.includes(type)) return undefined;
  const { namespace } = object.metadata;
  const role = object.roleRef as { kind: string; name: string };
  const access = `the ${role.kind} ${role.name}${namespace ? ` for the namespace ${namespace}` : ''}`;
  return subjectsOf(type, object)
    .filter((subject) => !isAccount(subject))
    .map(({ kind, name }) => ({ who: { kind, name }, access }));
}

/**
 * An object as it goes into another control plane, and what was changed for that. On kplane a user's certificate or
 * OIDC token holds in every control plane, so a copied binding would let the original's people in. An account's does not.
 */
export function forCopy(
  type: string,
  object: Content,
  { withoutCredentials = false } = {},
): { object?: Content; reason?: string } {
  if (withoutCredentials && holdsCredential(type, object)) return { reason: LEFT_OUT.held };
  const subjects = subjectsOf(type, object);
  const accounts = subjects.filter(isAccount);
  if (accounts.length < subjects.length)
    return { object: accounts.length > 0 ? { ...object, subjects: accounts } : undefined, reason: LEFT_OUT.people };
  const spec = object.spec as { persistentVolumeReclaimPolicy?: string };
  if (type !== 'persistentvolumes' || spec.persistentVolumeReclaimPolicy === 'Retain') return { object };
  return { object: { ...object, spec: { ...spec, persistentVolumeReclaimPolicy: 'Retain' } }, reason: LEFT_OUT.volume };
}
