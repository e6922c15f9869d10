import { z } from 'zod';
import { DURATION, formatDuration, parseDuration } from '../duration';
import { DNS_LABEL, LABEL_LIMIT } from '../kube/dns';
import type { KubeObject } from '../kube/object';
import { PATCH_KINDS, PATCH_OPS, REGISTRATION_MODES, SERVICES } from './enums';
import { annotationMap, dnsLabel, durationText, labelMap, objectName, shortText } from './fields';
import { deletionPolicy } from './kplane';
import { SCHEDULE_LIMITS } from './lifetime';
import { inScope, onlyIn, type InScope } from './scope';

/* Blueprint and ClusterBlueprint. Their types, validation, forms and CRDs all come from this one schema. */

/** Of variants, of patches, and of one patch's operations. */
const MAX_ITEMS = 32;

const itemName = dnsLabel.meta({ pattern: DNS_LABEL.source, maxLength: LABEL_LIMIT });
const description = z.string().max(1024).optional();
const byName = { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] };

export const registrationDefinition = z.strictObject({
  services: z.array(z.enum(SERVICES)).optional(),
  mode: z.enum(REGISTRATION_MODES).optional(),
  kubeconfigSecretRef: z
    .strictObject({
      name: objectName,
      namespace: onlyIn('Cluster', dnsLabel.describe("Unset means the control plane's namespace.").optional()),
    })
    .optional(),
});

const snapshotSchedule = z.strictObject({
  every: durationText
    .refine(
      (text) => (parseDuration(text) ?? Infinity) >= SCHEDULE_LIMITS.shortest,
      `must be ${formatDuration(SCHEDULE_LIMITS.shortest)} or more`,
    )
    .meta({ pattern: DURATION.source, description: 'The time between snapshots, such as 1d.' }),
  keep: z.int().min(1).max(SCHEDULE_LIMITS.mostKept).describe('How many are kept. Unset means 7.').optional(),
});

const definition = z.strictObject({
  className: objectName.optional(),
  deletionPolicy: deletionPolicy.describe("Unset means the class's, else Retain.").optional(),
  lifetime: durationText
    .meta({ pattern: DURATION.source, description: 'How long after its creation it expires, such as 12h.' })
    .optional(),
  protected: z.boolean().describe('Creates it protected from deletion.').optional(),
  snapshotSchedule: snapshotSchedule
    .describe('Snapshots that its control planes must have. A change applies to all of them at once.')
    .optional(),
  labels: labelMap.optional(),
  annotations: annotationMap.optional(),
  registration: registrationDefinition.describe('A ControlPlaneRegistration to create beside it.').optional(),
});

const variant = z.strictObject({ name: itemName, description, ...definition.shape });

const operation = z.strictObject({
  op: z.enum(PATCH_OPS),
  path: z.string().max(512),
  value: z.unknown().meta({ 'x-kubernetes-preserve-unknown-fields': true }).optional(),
});

const patch = z.strictObject({
  name: itemName,
  selector: z.strictObject({
    kind: z.enum(PATCH_KINDS),
    variants: z
      .array(z.string().max(LABEL_LIMIT + 1))
      .min(1)
      .max(MAX_ITEMS)
      .describe('Exact names, *, prefix* or *suffix. Unset means every variant and the inline definition.')
      .optional(),
  }),
  jsonPatches: z.array(operation).min(1).max(MAX_ITEMS),
});

export const labelSelector = z.strictObject({
  matchLabels: z.record(z.string(), z.string()).optional(),
  matchExpressions: z
    .array(
      z.strictObject({
        key: z.string(),
        operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
        values: z.array(z.string()).optional(),
      }),
    )
    .optional(),
});

export const blueprintSpec = z.strictObject({
  description,
  namespaceSelector: onlyIn(
    'Cluster',
    labelSelector.describe('The namespaces that may see and use it. Unset means all.').optional(),
  ),
  shareWithDescendants: onlyIn(
    'Namespaced',
    z.boolean().describe('Opens it to the projects under this namespace.').optional(),
  ),
  controlPlane: definition.describe('The inline definition, used when no variant is named.').optional(),
  variants: z
    .array(variant)
    .max(MAX_ITEMS)
    .meta({ ...byName, description: 'Each overrides fields of the inline definition.' })
    .optional(),
  patches: z
    .array(patch)
    .max(MAX_ITEMS)
    .meta({ ...byName, description: 'JSON patches, applied in order after the variant.' })
    .optional(),
});

export const BLUEPRINT_SCHEMAS = {
  Cluster: z.object({ spec: inScope(blueprintSpec, 'Cluster') }),
  Namespaced: z.object({ spec: inScope(blueprintSpec, 'Namespaced') }),
};

export type Blueprint = KubeObject & { spec: InScope<typeof blueprintSpec, 'Namespaced'> };
export type ClusterBlueprint = KubeObject & { spec: InScope<typeof blueprintSpec, 'Cluster'> };

/** With the fields of both scopes, for code that serves either kind. */
export type BlueprintSpec = z.infer<typeof blueprintSpec>;
export type AnyBlueprint = KubeObject & { spec: BlueprintSpec };
export type Definition = z.infer<typeof definition>;
export type Patch = z.infer<typeof patch>;
export type PatchOperation = z.infer<typeof operation>;
export type PatchKind = Patch['selector']['kind'];

/** How a request names a blueprint. */
export const blueprintChoice = z.strictObject({
  kind: z.enum(['Blueprint', 'ClusterBlueprint']),
  name: objectName,
  /** The namespace of a Blueprint. Unset means the nearest namespace that offers one of this name. */
  namespace: dnsLabel.optional(),
  variant: shortText.min(1).optional(),
});

export type BlueprintChoice = z.infer<typeof blueprintChoice>;
