import { z } from 'zod';
import type { DiffLine } from '../diff';
import type { Usage } from '../fleet/usage';
import type { Problem } from '../guards/problem';
import type { Ref } from '../kube/object';
import { BLUEPRINT_SCHEMAS, type BlueprintSpec, type PatchKind } from '../schemas/blueprint';
import type { Rendering } from '../schemas/blueprint-template';
import type { EffectivePolicy } from '../schemas/control-plane';
import type { Scope } from '../schemas/crd';
import { dnsLabel, objectName, resourceVersion } from '../schemas/fields';
import type { Denials } from '../schemas/replies';
import type { BlueprintKind } from './kinds';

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
export interface ChoiceView extends Rendering {
  variant?: string;
  description?: string;
  deletionPolicy: EffectivePolicy;
  problems: Problem[];
}

export interface BlueprintUser extends Ref {
  variant?: string;
  outOfDate: boolean;
}

export interface BlueprintView extends Ref {
  kind: BlueprintKind;
  resourceVersion: string;
  /** Without `namespaceSelector`, which may name other tenants, unless the caller may read the object itself. */
  spec: BlueprintSpec;
  /** Empty while it has problems. */
  choices: ChoiceView[];
  problems: Problem[];
  users: Usage<BlueprintUser> & { outOfDate: number };
}

export interface BlueprintList {
  items: BlueprintView[];
  /** Why there can be none, if the CRDs or Planedeck's right to watch them are missing. */
  unavailable: string | null;
}

export interface BlueprintDetail extends BlueprintView {
  /** False where the caller is only offered it, and so is not shown to whom else it is open. */
  readable: boolean;
  manifest: string;
  deleteProblems: Problem[];
  denied: Denials<'edit' | 'delete'>;
}

export interface PatchEffect {
  patch: string;
  kind: PatchKind;
  diff: DiffLine[];
}

export interface Lineage extends Ref {
  kind: BlueprintKind;
  variant?: string;
  state: 'current' | 'out-of-date' | 'unavailable';
  /** Why it is unavailable. */
  reason?: string;
  update?: {
    revision: string;
    diff: DiffLine[];
    turnsToDestroy: boolean;
    changesHostname: boolean;
    problems: Problem[];
  };
}

export interface LineageReply {
  /** Null for a control plane that records none. */
  blueprint: Lineage | null;
}
