import { keyOf } from '../kube/object';
import { RBAC_GROUP } from '../kube/resources';
import { splitApiVersion } from '../mapper/type';
import type { Grant } from '../snapshots/contents';
import type { AddonObjectRef } from './api';

/** One object of an add-on. It stays as text, so that applying it to a control plane costs no parsing. */
export interface AddonObject extends AddonObjectRef {
  apiVersion: string;
  json: string;
  /** For a CRD, a type by which discovery shows that it is served. */
  serves?: { apiVersion: string; kind: string };
  /** The roles that it gives to users and groups. */
  grants?: Grant[];
  /** It is a Secret with something in it. */
  isSecret?: boolean;
}

type Typed = Pick<AddonObject, 'apiVersion' | 'kind'>;

/** Such as `Deployment.apps`. It is the same in every version. */
export function groupKindOf({ apiVersion, kind }: Typed): string {
  const { group } = splitApiVersion(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

/** An object without a namespace goes to `default`, if its kind has namespaces at all. */
export const identityOf = (object: Typed & AddonObjectRef): string =>
  `${groupKindOf(object)} ${object.namespace ?? 'default'}/${object.name}`;

export const describeObject = (object: AddonObjectRef): string => `${object.kind} ${keyOf(object)}`;

export const isCrd = (object: Typed): boolean =>
  groupKindOf(object) === 'CustomResourceDefinition.apiextensions.k8s.io';

const ADMISSION = [
  'MutatingWebhookConfiguration',
  'ValidatingWebhookConfiguration',
  'MutatingAdmissionPolicy',
  'MutatingAdmissionPolicyBinding',
  'ValidatingAdmissionPolicy',
  'ValidatingAdmissionPolicyBinding',
].map((kind) => `${kind}.admissionregistration.k8s.io`);
const RBAC = ['Role', 'ClusterRole', 'RoleBinding', 'ClusterRoleBinding'].map((kind) => `${kind}.${RBAC_GROUP}`);
const LIMITS = ['LimitRange', 'ResourceQuota'];
const API_SERVICE = 'APIService.apiregistration.k8s.io';

/** What other objects need in order to be admitted. */
const FIRST = ['ServiceAccount', ...RBAC, 'PriorityClass.scheduling.k8s.io', 'RuntimeClass.node.k8s.io'];
/** What would refuse or change the objects that came after it. */
const LAST = [...ADMISSION, ...LIMITS, API_SERVICE];

export const STAGES = ['crds', 'namespaces', 'first', 'rest', 'last'] as const;

/** Objects of one stage are applied together, after those of the stage before. */
export function stageOf(object: Typed): (typeof STAGES)[number] {
  const kind = groupKindOf(object);
  if (isCrd(object)) return 'crds';
  if (kind === 'Namespace') return 'namespaces';
  return FIRST.includes(kind) ? 'first' : LAST.includes(kind) ? 'last' : 'rest';
}

/** The kinds that hold no data. A list of those that do could never be complete, since any custom kind might. */
const DISPOSABLE = new Set([
  ...ADMISSION,
  ...RBAC,
  ...LIMITS,
  'ServiceAccount',
  'Service',
  'Deployment.apps',
  'DaemonSet.apps',
  'CronJob.batch',
  'HorizontalPodAutoscaler.autoscaling',
  'PodDisruptionBudget.policy',
  'Ingress.networking.k8s.io',
  'NetworkPolicy.networking.k8s.io',
  API_SERVICE,
]);

/** Whether an object is deleted when its add-on lets go of it. Every other object stays where it is. */
export const isDisposable = (object: Typed): boolean => DISPOSABLE.has(groupKindOf(object));
