import { z } from 'zod';
import { namedObject } from '../named-object';

export const CONTROLLER_STATES = ['Off', 'Starting', 'Running', 'Asleep', 'Failing', 'External'] as const;

export const controllersSchema = namedObject('Controllers', {
  state: z.enum(CONTROLLER_STATES),
  /** Whole sentences that say why they are in this state. */
  reason: z.string().optional(),
  /** An owner can go on with `startControllers`. With `add` that also adds a Registration. */
  offer: z.enum(['add', 'start']).optional(),
});
export type ControllersView = z.infer<typeof controllersSchema>;

export const NOT_INSTALLED =
  "This Planedeck runs no controllers. A platform admin can turn them on with --controllers-url, or with the chart's controllers values.";
