import { z } from 'zod';
import type { KubeObject } from '../kube/object';
import { memoize } from '../memoize';
import { renderingSchema } from './blueprint-template';
import { dnsLabel, objectName } from './fields';

/** On a control plane: where it came from, as JSON. */
export const BLUEPRINT_ANNOTATION = 'planedeck.dev/blueprint';
/** On a Registration that a blueprint made, and so may change or remove. */
export const FROM_BLUEPRINT_ANNOTATION = 'planedeck.dev/from-blueprint';

const recordSchema = z.object({
  version: z.literal(1),
  /** Absent for a ClusterBlueprint. */
  namespace: dnsLabel.optional(),
  name: objectName,
  variant: dnsLabel.optional(),
  /** What the blueprint last gave. An update changes only what differs from this, so the user's own edits stay. */
  applied: renderingSchema,
  /** Its creator added controllers to the blueprint's Registration, or left them out. Updates keep to that choice. */
  controllers: z.boolean().optional(),
});

export type BlueprintRecord = z.infer<typeof recordSchema>;

export function writeRecord(record: Omit<BlueprintRecord, 'version'>): string {
  const { namespace, name, variant, applied, controllers } = record;
  return JSON.stringify({ version: 1, namespace, name, variant, applied, controllers });
}

const parse = memoize(({ metadata }: KubeObject): BlueprintRecord | undefined => {
  try {
    return recordSchema.parse(JSON.parse(metadata.annotations?.[BLUEPRINT_ANNOTATION] ?? ''));
  } catch {
    return undefined;
  }
});

/** A tenant can write anything here, so a record proves no right to the blueprint that it names. */
export function recordOf(controlPlane: KubeObject): BlueprintRecord | undefined {
  return controlPlane.metadata.annotations?.[BLUEPRINT_ANNOTATION] ? parse(controlPlane) : undefined;
}
