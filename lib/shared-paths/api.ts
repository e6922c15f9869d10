import { z } from 'zod';
import { namedObject } from '../named-object';
import { dnsLabel, objectName } from '../schemas/fields';

const party = z.strictObject({ namespace: dnsLabel, name: objectName });
const partyShape = { namespace: z.string(), name: z.string() };

export const resolutionRequest = z.strictObject({
  /** The control plane that keeps the path. Without it, that is the holder of the path's claim. */
  keeper: party.optional(),
  /** The evicted control planes that may have a copy of the shared data. The others come back empty. */
  copyFor: z.array(party).max(100).optional(),
});
export type ResolutionRequest = z.infer<typeof resolutionRequest>;

export const sharedPathSchema = namedObject('SharedPath', {
  clusterPath: z.string(),
  /** It is the shared API server's own path, which no control plane can keep. */
  reserved: z.boolean(),
  parties: z.array(
    z.object({
      ...partyShape,
      holdsClaim: z.boolean(),
      /** False for a holder that has left only retained data, and for one that a resolution has removed. */
      exists: z.boolean(),
      asksForCopy: z.boolean(),
    }),
  ),
  /** A resolution that has begun and not ended. Sending its request again finishes it. */
  unfinished: z.object({ startedBy: z.string(), startedAt: z.string(), request: resolutionRequest }).optional(),
});
export type SharedPath = z.infer<typeof sharedPathSchema>;

export const resolvedPathSchema = namedObject('ResolvedPath', {
  clusterPath: z.string(),
  /** Where each evicted control plane comes back. A copy is filled in the background, like any clone. */
  evicted: z.array(z.object({ ...partyShape, clusterPath: z.string(), copy: z.boolean() })),
});
export type ResolvedPath = z.infer<typeof resolvedPathSchema>;
