import { z } from 'zod';
import { dnsLabel, objectName } from '../schemas/fields';
import { IMAGE_RULE, isImage, LONGEST_IMAGE } from './image';

/* What the migration API takes. */

export const migrationParams = z.object({ id: dnsLabel });

const operatorImage = z.string().max(LONGEST_IMAGE).refine(isImage, `must be ${IMAGE_RULE}`);

const options = {
  acknowledge: z.array(z.string().max(64)).max(16).optional(),
  dryRun: z.boolean().optional(),
  /** From a dry run's reply. With it, the run is refused if the objects are no longer those that were reviewed. */
  fingerprint: z.string().max(64).optional(),
};

export const scopeRequest = z.strictObject({
  assignments: z.record(z.string(), dnsLabel).optional(),
  defaultNamespace: dnsLabel.optional(),
  operatorImage: operatorImage.optional(),
  ...options,
});

export const moveParams = z.object({ namespace: dnsLabel, name: objectName });
export const moveOneRequest = z.strictObject({ namespace: dnsLabel, ...options });
export const moveRequest = moveOneRequest.extend({
  controlPlanes: z.array(z.strictObject({ namespace: dnsLabel, name: objectName })).min(1),
});

export const resumeRequest = scopeRequest.pick({ operatorImage: true, acknowledge: true });
export const rollbackRequest = scopeRequest.pick({ acknowledge: true });
export const cleanupRequest = z.strictObject({ namespaces: z.array(dnsLabel) });

export type ScopeBody = z.infer<typeof scopeRequest>;
export type MoveBody = z.infer<typeof moveRequest>;
export type ResumeBody = z.infer<typeof resumeRequest>;
export type RollbackBody = z.infer<typeof rollbackRequest>;
