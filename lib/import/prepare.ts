import { z } from 'zod';
import { AppError } from '../errors';
import { OPERATOR_FINALIZER } from '../kplane';
import { isSystemKey } from '../kube/labels';
import { LAST_APPLIED } from '../kube/manifest';
import { isManagedByPlanedeck, type KubeObject } from '../kube/object';
import { typeMeta, type Resource } from '../kube/resources';
import type { Mapper } from '../mapper/mapper';
import { BLUEPRINT_SCHEMAS, type AnyBlueprint } from '../schemas/blueprint';
import { BLUEPRINT_ANNOTATION, FROM_BLUEPRINT_ANNOTATION } from '../schemas/blueprint-record';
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
import { CLASS_ANNOTATIONS, LIFETIME_ANNOTATIONS } from '../schemas/lifetime';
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
  return {
    subject: { kind, resource: type, object } as ImportedObject,
    rank,
    isGenerated: kind === ENDPOINTS.kind && isGeneratedEndpoint({ metadata }),
    notes: [
      ...dropped.map((key) => `${key} is left out, since it is reserved for Planedeck and kplane.`),
      ...(metadata.finalizers ?? []).flatMap((name) =>
        name === OPERATOR_FINALIZER ? [] : `The finalizer ${name} is left out. Its controller adds it.`,
      ),
      ...(metadata.ownerReferences ?? []).flatMap((owner) =>
        owner.kind === CONTROL_PLANES.kind ? [] : `Its owner, the ${owner.kind} ${owner.name}, is left out.`,
      ),
      ...(!namespace && metadata.namespace
        ? [`A ${kind} is in no namespace, so "${metadata.namespace}" is left out.`]
        : []),
    ],
  };
}
