import { z } from 'zod';
import { namedObject } from '../named-object';

const savedStateSchema = namedObject('SavedState', {
  id: z.string(),
  /** The address of the management cluster that saved it. */
  cluster: z.string(),
  savedAt: z.string(),
  tenants: z.number(),
  controlPlanes: z.number(),
  remark: z.string().optional(),
});

/** Most in need of attention first, which is how they sort. */
export const RECOVERY_STATES = [
  'Failed',
  'Left',
  'Partial',
  'Missing',
  'Filling',
  'Present',
  'Kept',
  'Filled',
] as const;

const recoveredSchema = namedObject('RecoveredControlPlane', {
  namespace: z.string(),
  name: z.string(),
  clusterPath: z.string(),
  /**
   * `Missing`: a recovery would create or fill it. `Left`: it cannot. `Present`: it exists, and no recovery has filled
   * it. `Kept`: its data was still in the shared API server.
   */
  state: z.enum(RECOVERY_STATES),
  snapshot: z.object({ id: z.string(), takenAt: z.string(), isComplete: z.boolean() }).optional(),
  note: z.string().optional(),
});
export type Recovered = z.infer<typeof recoveredSchema>;

export const recoverySchema = namedObject('Recovery', {
  /** Whether this installation's own state is being saved. */
  saving: z.object({ savedAt: z.string().optional(), obstacle: z.string().optional() }),
  /** What other installations have saved in the store, the newest first. */
  states: z.array(savedStateSchema),
  /** The id of the state that the rest is about. Without it, `obstacle` says why there is none. */
  from: z.string().optional(),
  obstacle: z.string().optional(),
  parts: z.array(z.object({ what: z.string(), missing: z.number(), present: z.number(), left: z.number() })),
  controlPlanes: z.array(recoveredSchema),
  /** What is not brought back, other than control planes, and why. */
  left: z.array(z.object({ what: z.string(), names: z.array(z.string()), reason: z.string() })),
  notes: z.array(z.string()),
});
export type RecoveryView = z.infer<typeof recoverySchema>;

const from = z.string().min(1).max(200).describe('The id of a saved state. It is needed where the store has several.');
export const recoveryQuery = z.object({ from: from.optional() });
export const recoveryRequest = z.strictObject({ from: from.optional() });
export type RecoveryRequest = z.infer<typeof recoveryRequest>;
