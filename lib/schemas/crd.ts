import { z } from 'zod';
import type { CustomResourceDefinition, PrinterColumn } from '../kube/core';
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
