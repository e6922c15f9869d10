import { isMap, sortedJson } from '../json';
import { mergePatched } from '../kube/merge-patch';
import { FIELD_MANAGER, type ObjectMeta } from '../kube/object';
import { isAddonLabel, withoutCreationMark } from '../schemas/addon';
import type { Content } from './contents';

/* From an object as a server gave it to one that a server takes. */

const SERVERS_STATUS =
  /^(namespaces|customresourcedefinitions|apiservices|servicecidrs|validatingadmissionpolicies|flowschemas|prioritylevelconfigurations)(\.[\w.]*k8s\.io)?$/;
const JOB_UID_LABELS = { 'controller-uid': null, 'batch.kubernetes.io/controller-uid': null };
const NO_CLUSTER_IP = { spec: { clusterIP: null, clusterIPs: null } };

interface Spec {
  clusterIP?: string;
  ports?: object[];
  manualSelector?: boolean;
  selector?: { matchLabels?: object };
  claimRef?: object;
  template?: { metadata?: { labels?: object } };
}

const specOf = (object: Content): Spec => (object.spec as Spec | undefined) ?? {};

/** Without what the server writes, what names an old UID, and its owners, which are linked anew. */
export function writable(type: string, { metadata, status, ...rest }: Content): Content {
  const { name, namespace, generateName, labels, annotations, finalizers } = metadata as ObjectMeta & {
    generateName?: string;
  };
  // An add-on labels what is its own again. With the label, what it has let go of would be closed to every later restore.
  const others = Object.entries(labels ?? {}).filter(([key]) => !isAddonLabel(key));
  const ownLabels = others.length > 0 ? Object.fromEntries(others) : undefined;
  const own = {
    name,
    namespace,
    generateName,
    labels: ownLabels,
    annotations: withoutCreationMark(annotations),
    finalizers,
  };
  const object = {
    ...rest,
    apiVersion: undefined,
    kind: undefined,
    metadata: own,
    status: SERVERS_STATUS.test(type) ? undefined : status,
  };
  const spec = specOf(object);
  if (type === 'jobs.batch' && !spec.manualSelector) {
    // A Job without labels is given its template's, with the new UID among them.
    const isGiven = sortedJson(labels) === sortedJson(spec.template?.metadata?.labels);
    const template = { metadata: { labels: JOB_UID_LABELS } };
    return mergePatched(object, {
      metadata: { labels: isGiven ? null : JOB_UID_LABELS },
      spec: { selector: null, template },
    });
  }
  if (type === 'persistentvolumes' && spec.claimRef)
    return mergePatched(object, { spec: { claimRef: { uid: null, resourceVersion: null } } });
  return type === 'pods' ? mergePatched(object, { spec: { ephemeralContainers: null } }) : object;
}

/** What replaces `live`, with the fields that the server gave that one and lets nobody change. */
export function replacing(type: string, wanted: Content, live: Content): Content {
  const { uid, resourceVersion } = live.metadata;
  const object = { ...wanted, metadata: { ...wanted.metadata, uid, resourceVersion } };
  if (type === 'services') return withoutClusterIp(object);
  const { selector, manualSelector } = specOf(live);
  if (type !== 'jobs.batch' || manualSelector) return object;
  const metadata = { labels: Object.fromEntries(Object.keys(JOB_UID_LABELS).map((key) => [key, uid])) };
  return mergePatched(object, { spec: { selector, template: { metadata } } });
}

function withoutClusterIp(service: Content): Content {
  return specOf(service).clusterIP === 'None' ? service : mergePatched(service, NO_CLUSTER_IP);
}

/** A Service without the address that a refusal says is taken, or undefined if it says something else. */
export function readdressed(service: Content, refusal: string): Content | undefined {
  if (/spec\.clusterIPs?\b.*(allocate|range)/.test(refusal) && specOf(service).clusterIP)
    return withoutClusterIp(service);
  if (!/[nN]odePort\b.*(allocated|valid range)/.test(refusal)) return undefined;
  const ports = specOf(service).ports?.map((port) => ({ ...port, nodePort: undefined }));
  return mergePatched(service, { spec: { ports, healthCheckNodePort: null } });
}

/**
 * A restored object's generation starts again, so a status that kept its old `observedGeneration` would pass for current
 * through the next edits. It stays current if it was, and otherwise stays behind.
 */
export function statusFor({ status, metadata }: Content, generation: number | undefined): unknown {
  if (generation === undefined) return status;
  return mapObserved(status, (observed) => (observed === metadata.generation ? generation : generation - 1));
}

function mapObserved(status: unknown, map: (observed: unknown) => unknown): unknown {
  if (!isMap(status)) return status;
  const { observedGeneration, conditions } = status;
  return {
    ...status,
    ...(observedGeneration !== undefined && { observedGeneration: map(observedGeneration) }),
    ...(Array.isArray(conditions) && { conditions: conditions.map((condition) => mapObserved(condition, map)) }),
  };
}

/** Equal for two statuses that a restore would not tell apart. */
export function statusText(type: string, { status, metadata }: Content): string {
  if (SERVERS_STATUS.test(type)) return '';
  return sortedJson(mapObserved(status ?? {}, (observed) => observed === metadata.generation || undefined));
}

/** Equal for two objects that a restore would not tell apart, their status and their owners aside. */
export function contentText(type: string, object: Content): string {
  const content = { ...writable(type, object), status: undefined };
  return sortedJson(type === 'services' ? withoutClusterIp(content) : content);
}

/** Whose name a write is made under, so that the tool that wrote the object still owns its fields. */
export function fieldManagerOf({ metadata }: Content, subresource?: 'status'): string {
  return (
    metadata.managedFields?.find((entry) => (entry.subresource || undefined) === subresource)?.manager || FIELD_MANAGER
  );
}

/** Server-side apply would report conflicts with a plain write, even one under its own name. */
export function wasApplied({ metadata }: Content): boolean {
  return metadata.managedFields?.some(({ operation }) => operation === 'Apply') ?? false;
}
