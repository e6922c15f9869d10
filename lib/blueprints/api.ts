import { z } from 'zod';
import { scheduleSchema } from '../control-planes/requests';
import { diffLineSchema } from '../diff';
import { usageSchema } from '../fleet/api';
import { problemSchema } from '../guards/problem';
import { refSchema } from '../kube/api';
import type { Ref } from '../kube/object';
import { namedObject } from '../named-object';
import { planSchema } from '../plan/api';
import { BLUEPRINT_SCHEMAS, blueprintSpec, type BlueprintSpec } from '../schemas/blueprint';
import { renderingSchema } from '../schemas/blueprint-template';
import type { Scope } from '../schemas/scope';
import { dnsLabel, objectName, resourceVersion } from '../schemas/fields';
import { denials, effectivePolicySchema } from '../schemas/replies';
import { BLUEPRINT_KINDS } from './kinds';

export const blueprintQuery = z.object({ namespace: dnsLabel.optional() });

export const BLUEPRINT_PARAMS: Record<Scope, z.ZodType<Ref>> = {
  Cluster: z.object({ name: objectName }),
  Namespaced: z.object({ namespace: dnsLabel, name: objectName }),
};

export function blueprintCreate(scope: Scope): z.ZodType<{ name: string; spec: BlueprintSpec }> {
  return z.strictObject({ name: objectName, spec: BLUEPRINT_SCHEMAS[scope].shape.spec });
}

export function blueprintReplace(scope: Scope): z.ZodType<{ resourceVersion?: string; spec: BlueprintSpec }> {
  return z.strictObject({ resourceVersion, spec: BLUEPRINT_SCHEMAS[scope].shape.spec });
}

export const updateRequest = z.strictObject({ revision: z.string().max(64), confirmDestroy: z.boolean().optional() });

/** What the inline definition or one variant makes, once the patches are applied. */
const choiceViewSchema = namedObject('ChoiceView', {
  ...renderingSchema.shape,
  variant: z.string().optional(),
  description: z.string().optional(),
  /** The class that it gets because it names none. */
  defaultClass: z.string().optional(),
  deletionPolicy: effectivePolicySchema,
  lifetime: z.string().optional(),
  protected: z.boolean().optional(),
  snapshotSchedule: scheduleSchema.optional(),
  problems: z.array(problemSchema),
});
export type ChoiceView = z.infer<typeof choiceViewSchema>;

const blueprintUserSchema = namedObject('BlueprintUser', {
  ...refSchema.shape,
  variant: z.string().optional(),
  outOfDate: z.boolean(),
});
export type BlueprintUser = z.infer<typeof blueprintUserSchema>;

export const blueprintViewSchema = namedObject('BlueprintView', {
  ...refSchema.shape,
  kind: z.enum(BLUEPRINT_KINDS),
  resourceVersion: z.string(),
  /** Without `namespaceSelector`, which may name other tenants, unless the caller may read the object itself. */
  spec: blueprintSpec,
  /** Empty while it has problems. */
  choices: z.array(choiceViewSchema),
  problems: z.array(problemSchema),
  users: z.object({ ...usageSchema(blueprintUserSchema).shape, outOfDate: z.number() }),
});
export type BlueprintView = z.infer<typeof blueprintViewSchema>;

export const blueprintListSchema = namedObject('BlueprintList', {
  items: z.array(blueprintViewSchema),
  /** Why there can be none, if the CRDs or Planedeck's right to watch them are missing. */
  unavailable: z.string().nullable(),
});
export type BlueprintList = z.infer<typeof blueprintListSchema>;

export const blueprintDetailSchema = namedObject('BlueprintDetail', {
  ...blueprintViewSchema.shape,
  /** False where the caller is only offered it, and so is not shown to whom else it is open. */
  readable: z.boolean(),
  manifest: z.string(),
  deleteProblems: z.array(problemSchema),
  denied: denials('edit', 'delete'),
});
export type BlueprintDetail = z.infer<typeof blueprintDetailSchema>;

const lineageSchema = namedObject('Lineage', {
  ...refSchema.shape,
  kind: z.enum(BLUEPRINT_KINDS),
  variant: z.string().optional(),
  state: z.enum(['current', 'out-of-date', 'unavailable']),
  /** Why it is unavailable. */
  reason: z.string().optional(),
  update: z
    .object({
      revision: z.string(),
      diff: z.array(diffLineSchema),
      turnsToDestroy: z.boolean(),
      changesHostname: z.boolean(),
      problems: z.array(problemSchema),
      plan: planSchema,
    })
    .optional(),
});
export type Lineage = z.infer<typeof lineageSchema>;

export const lineageReplySchema = namedObject('LineageReply', {
  /** Null for a control plane that records none. */
  blueprint: lineageSchema.nullable(),
});
export type LineageReply = z.infer<typeof lineageReplySchema>;
