import { z } from 'zod';
import type { CustomResourceDefinition, PrinterColumn } from '../kube/core';
import { contains } from '../kube/object';
import { CRDS, qualifiedName, typeMeta, type Resource } from '../kube/resources';
import { CLASSES, CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from './kinds';
import { classSchema, controlPlaneSchema, endpointSchema, registrationSchema } from './kplane';
import type { Scope } from './scope';

export function buildCrd(
  resource: Resource,
  scope: Scope,
  openAPIV3Schema: object,
  columns?: PrinterColumn[],
): CustomResourceDefinition {
  const { group, version, kind, plural } = resource;
  return {
    ...typeMeta(CRDS),
    metadata: { name: qualifiedName(resource) },
    spec: {
      group,
      scope,
      names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase() },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          schema: { openAPIV3Schema },
          subresources: { status: {} },
          ...(columns && { additionalPrinterColumns: columns }),
        },
      ],
    },
  };
}

/** A Zod schema as the structural schema that Kubernetes requires of a CRD. */
export function structuralSchema(schema: z.ZodObject): object {
  const body = z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    override: ({ jsonSchema }) => {
      // Kubernetes prunes unknown fields itself, and refuses `additionalProperties` beside `properties`.
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.pattern) jsonSchema.pattern = jsonSchema.pattern.replaceAll('\\/', '/');
    },
  });
  const header = { apiVersion: { type: 'string' }, kind: { type: 'string' }, metadata: { type: 'object' } };
  return { type: 'object', required: body.required, properties: { ...header, ...body.properties } };
}

export function clusterScoped(crds: CustomResourceDefinition[]): CustomResourceDefinition[] {
  return crds.filter(({ spec }) => spec.scope === 'Cluster');
}

export const column = (name: string, jsonPath: string): PrinterColumn => ({ name, type: 'string', jsonPath });
const endpointColumn = (jsonPath: string): PrinterColumn => ({ ...column('Endpoint', jsonPath), priority: 1 });

/** kplane's CRDs, with the three tenant kinds in `scope`. Classes are always cluster-scoped. */
export function kplaneCrds(scope: Scope): CustomResourceDefinition[] {
  return [
    buildCrd(CLASSES, 'Cluster', structuralSchema(classSchema)),
    buildCrd(ENDPOINTS, scope, structuralSchema(endpointSchema), [endpointColumn('.status.endpoint')]),
    buildCrd(REGISTRATIONS, scope, structuralSchema(registrationSchema), [
      endpointColumn('.status.resolvedEndpoint'),
      column('Ready', '.status.ready'),
    ]),
    buildCrd(CONTROL_PLANES, scope, structuralSchema(controlPlaneSchema), [
      column('Mode', '.spec.mode'),
      endpointColumn('.status.endpoint'),
      column('Ready', '.status.conditions[?(@.type=="Ready")].status'),
    ]),
  ];
}

export const REVISION_ANNOTATION = 'planedeck.dev/schema-revision';

/** How one of Planedeck's own CRDs in a cluster compares with this release's. */
export type CrdState = 'missing' | 'outdated' | 'current' | 'newer';

/** The first release marked none. */
const revisionOf = ({ metadata }: CustomResourceDefinition): number =>
  Number(metadata.annotations?.[REVISION_ANNOTATION] ?? 1);

export function crdState(installed: CustomResourceDefinition | undefined, wanted: CustomResourceDefinition): CrdState {
  if (!installed) return 'missing';
  const hasOtherVersion = installed.spec.versions.some(({ name }) => !versionOf(wanted, name));
  // A revision that is no number may be a later release's way of counting.
  if (hasOtherVersion || !(revisionOf(installed) <= revisionOf(wanted))) return 'newer';
  return revisionOf(installed) === revisionOf(wanted) && contains(installed.spec, wanted.spec) ? 'current' : 'outdated';
}

/** The installed CRD with this release's schema. It loses no field, as the API server would prune it from every object. */
export function upgradedCrd(
  installed: CustomResourceDefinition,
  wanted: CustomResourceDefinition,
): CustomResourceDefinition {
  const versions = wanted.spec.versions.map((version) => {
    const previous = versionOf(installed, version.name)?.schema.openAPIV3Schema;
    return { ...version, schema: { openAPIV3Schema: keepingFields(version.schema.openAPIV3Schema, previous) } };
  });
  const annotations = { ...installed.metadata.annotations, ...wanted.metadata.annotations };
  return {
    ...wanted,
    metadata: { ...installed.metadata, annotations },
    spec: { ...installed.spec, ...wanted.spec, names: { ...installed.spec.names, ...wanted.spec.names }, versions },
  };
}

function versionOf(
  { spec }: CustomResourceDefinition,
  name: string,
): CustomResourceDefinition['spec']['versions'][number] | undefined {
  return spec.versions.find((version) => version.name === name);
}

interface Schema {
  properties?: Record<string, Schema>;
  items?: Schema;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
}

function keepingFields(wanted: Schema, previous: Schema = {}): Schema {
  const { properties, items } = wanted;
  const merged = Object.entries(properties ?? {}).map(
    ([name, field]) => [name, keepingFields(field, previous.properties?.[name])] as const,
  );
  return {
    ...wanted,
    ...(properties && { properties: { ...previous.properties, ...Object.fromEntries(merged) } }),
    ...(items && { items: keepingFields(items, previous.items) }),
    ...(previous['x-kubernetes-preserve-unknown-fields'] && { 'x-kubernetes-preserve-unknown-fields': true }),
  };
}
