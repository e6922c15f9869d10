import { z } from 'zod';
import { OWNED_ANNOTATION } from '../control-planes/services';
import { AppError } from '../errors';
import { OPERATOR_FINALIZER } from '../kplane';
import { withoutPruningMarks } from '../kube/gitops';
import { isSystemKey } from '../kube/labels';
import { LAST_APPLIED } from '../kube/manifest';
import { mergePatched } from '../kube/merge-patch';
import { isManagedByPlanedeck, type KubeObject, type Ref } from '../kube/object';
import { typeMeta, type Resource } from '../kube/resources';
import type { Mapper } from '../mapper/mapper';
import { BLUEPRINT_SCHEMAS, type AnyBlueprint } from '../schemas/blueprint';
import { BLUEPRINT_ANNOTATION, FROM_BLUEPRINT_ANNOTATION, recordOf, writeRecord } from '../schemas/blueprint-record';
import { ENDPOINT_ANNOTATION, ownerNameOf } from '../schemas/control-plane';
import { dnsLabel, objectName } from '../schemas/fields';
import { BLUEPRINTS, CLASSES, CLUSTER_BLUEPRINTS, CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '../schemas/kinds';
import {
  classSchema,
  controlPlaneSchema,
  endpointSchema,
  registrationSchema,
  type ControlPlane,
  type ControlPlaneClass,
  type Endpoint,
  type Registration,
} from '../schemas/kplane';
import { CLASS_ANNOTATIONS, EXPIRY_ANNOTATION, LIFETIME_ANNOTATIONS } from '../schemas/lifetime';
import { validate } from '../schemas/validate';
import { ORGANISATIONS, organisationSchema, type Organisation } from '../tenants/organisation';
import type { Manifest } from './api';

/** The kinds that the guards can judge, each after those that it refers to. */
const KINDS: [Resource, z.ZodType][] = [
  [ORGANISATIONS, organisationSchema],
  [CLASSES, classSchema],
  [CLUSTER_BLUEPRINTS, BLUEPRINT_SCHEMAS.Cluster],
  [BLUEPRINTS, BLUEPRINT_SCHEMAS.Namespaced],
  [ENDPOINTS, endpointSchema],
  [CONTROL_PLANES, controlPlaneSchema],
  [REGISTRATIONS, registrationSchema],
];

interface Of<Kind, T> {
  kind: Kind;
  resource: Resource<T & KubeObject>;
  object: T;
  /** What the cluster has under its name, once that has been read. */
  previous?: T;
}

export type ImportedObject =
  | Of<'ControlPlaneClass', ControlPlaneClass>
  | Of<'Blueprint' | 'ClusterBlueprint', AnyBlueprint>
  | Of<'ControlPlaneEndpoint', Endpoint>
  | Of<'ControlPlane', ControlPlane>
  | Of<'ControlPlaneRegistration', Registration>;

export interface Prepared {
  subject: ImportedObject | Of<'Organisation', Organisation>;
  /** Its place in the order of writing. */
  rank: number;
  /** A controller made it, and would make it again. */
  isGenerated: boolean;
  /** Why it is left out. */
  skipped?: string;
  notes: string[];
  unstated?: Manifest['unstated'];
}

const strings = z.record(z.string(), z.string()).optional();
const typeSchema = z.object({ apiVersion: z.string().max(253), kind: z.string().max(253) });
const WRITTEN_BY_CLUSTER = [
  'uid',
  'resourceVersion',
  'generation',
  'generateName',
  'selfLink',
  'managedFields',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
];

const headerSchema = z.strictObject({
  ...typeSchema.shape,
  metadata: z.strictObject({
    ...Object.fromEntries(WRITTEN_BY_CLUSTER.map((field) => [field, z.unknown().optional()])),
    finalizers: z.array(z.string()).optional(),
    name: objectName,
    namespace: z.literal('').or(dnsLabel).optional(),
    labels: strings,
    annotations: strings,
    ownerReferences: z
      .array(z.object({ apiVersion: z.string(), kind: z.string(), name: z.string(), uid: z.string() }))
      .optional(),
  }),
  spec: z.unknown().default({}),
  status: z.unknown().optional(),
});

/** The reserved annotations that an export holds. Each is one that a user could also write with kubectl. */
const CARRIED = [
  ENDPOINT_ANNOTATION,
  BLUEPRINT_ANNOTATION,
  FROM_BLUEPRINT_ANNOTATION,
  OWNED_ANNOTATION,
  ...LIFETIME_ANNOTATIONS,
  ...Object.values(CLASS_ANNOTATIONS),
];

/** An object without anything that a cluster or a controller wrote, and the reserved keys that it lost. */
export function portableForm<T extends KubeObject>({ metadata, ...object }: T): { object: T; dropped: string[] } {
  const dropped: string[] = [];
  function without(map: Record<string, string> = {}, allowed: string[] = []): Record<string, string> | undefined {
    const keys = Object.keys(map).filter((key) => isSystemKey(key) && !allowed.includes(key));
    dropped.push(...keys);
    const kept = Object.entries(map).filter(([key]) => key !== LAST_APPLIED && !keys.includes(key));
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
  }
  const { name, namespace, labels, annotations } = metadata;
  const own = { name, namespace, labels: without(labels), annotations: without(annotations, CARRIED) };
  return { object: { ...object, metadata: own, status: undefined } as unknown as T, dropped };
}

export const isGeneratedEndpoint = (object: KubeObject): boolean =>
  isManagedByPlanedeck(object) || ownerNameOf(object) !== undefined;

/** Finds a manifest's resource and scope with the cluster's mapper, and checks its shape. */
export function prepare(content: Record<string, unknown>, mapper: Mapper, defaultNamespace?: string): Prepared {
  const { apiVersion, kind } = validate(typeSchema, content);
  const type = mapper.forKind(apiVersion, kind);
  const rank = KINDS.findIndex(([known]) => known.kind === kind && typeMeta(known).apiVersion === apiVersion);
  const schema = KINDS[rank]?.[1];
  if (!schema) {
    const message = `Planedeck imports kplane's v1alpha1 kinds, blueprints and Organisations. Its guards cannot judge a ${kind}, so apply that with kubectl.`;
    throw new AppError('Invalid', message, { field: 'kind' });
  }

  const { metadata, spec } = validate(headerSchema, content);
  // Only checked: the parsed copy would lack the fields that a newer kplane has.
  validate(schema, { spec });
  const namespace = type.scope === 'Cluster' ? undefined : metadata.namespace || defaultNamespace;
  if (type.scope === 'Namespaced' && !namespace)
    throw new AppError('Invalid', 'It names no namespace. Add one, or choose a default.', { field: 'metadata' });

  const { object, dropped } = portableForm({ apiVersion, kind, metadata: { ...metadata, namespace }, spec });
  const notes = dropped.map((key) => `${key} is left out, since it is reserved for Planedeck and kplane.`);
  for (const name of metadata.finalizers ?? [])
    if (name !== OPERATOR_FINALIZER) notes.push(`The finalizer ${name} is left out. Its controller adds it.`);
  for (const owner of metadata.ownerReferences ?? [])
    if (owner.kind !== CONTROL_PLANES.kind) notes.push(`Its owner, the ${owner.kind} ${owner.name}, is left out.`);
  if (!namespace && metadata.namespace)
    notes.push(`A ${kind} is in no namespace, so "${metadata.namespace}" is left out.`);
  const isGenerated = kind === ENDPOINTS.kind && isGeneratedEndpoint({ metadata });
  return { subject: { kind, resource: type, object } as ImportedObject, rank, isGenerated, notes };
}

/** An object as it is to be in another namespace, with nothing that would lead back to the original's data. */
export function copyInto(namespace: string, prepared: Prepared, isInFile: (blueprint: Ref) => boolean): Prepared {
  const { subject } = prepared;
  const source = subject.object.metadata.namespace;
  const changed = (patch: { metadata?: object; spec?: object }, ...notes: string[]): Prepared => {
    const moved = mergePatched(subject.object, { ...patch, metadata: { ...patch.metadata, namespace } });
    const { object, marks } = withoutPruningMarks(moved);
    notes.push(...marks.map((key) => `${key} is left out, since a GitOps tool would prune a copy that has it.`));
    return { ...prepared, subject: { ...subject, object } as ImportedObject, notes: [...prepared.notes, ...notes] };
  };

  switch (subject.kind) {
    case 'ControlPlaneEndpoint':
      return {
        ...changed({}),
        skipped: 'Each copy of a control plane gets an Endpoint made for its own cluster path.',
      };
    case 'ControlPlane': {
      const record = recordOf(subject.object);
      const follows = record?.namespace && record.namespace === source && isInFile(record);
      const expiry = subject.object.metadata.annotations?.[EXPIRY_ANNOTATION];
      const lineage = follows && { [BLUEPRINT_ANNOTATION]: writeRecord({ ...record, namespace }) };
      const annotations = follows || expiry !== undefined ? { [EXPIRY_ANNOTATION]: null, ...lineage } : undefined;
      const note = `The original's expiry, ${expiry}, is left out. The copy expires only if its class gives it a lifetime.`;
      const spec = { endpointRef: null, virtual: subject.object.spec.virtual && { clusterPath: null } };
      return changed({ metadata: { annotations }, spec }, ...(expiry === undefined ? [] : [note]));
    }
    case 'ControlPlaneRegistration': {
      const { endpointRef, kubeconfigSecretRef: secret } = subject.object.spec;
      const isBeside = secret && (secret.namespace ?? source) === source;
      const notes = endpointRef ? ["Its endpointRef is left out, so it uses the copy's Endpoint."] : [];
      if (isBeside) notes.push(`It needs the Secret ${secret.name} in ${namespace}, which is not copied.`);
      else if (secret) notes.push("Its kubeconfigSecretRef is left out, so it uses the copy's kubeconfig.");
      return changed({ spec: { endpointRef: null, kubeconfigSecretRef: isBeside ? { namespace } : null } }, ...notes);
    }
    default:
      return source ? changed({}) : { ...prepared, skipped: 'It is in no namespace, so a copy leaves it as it is.' };
  }
}
