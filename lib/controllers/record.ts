import { z } from 'zod';
import { jsonFormat } from '../state';

/** The services of a Registration that Planedeck provides. Where both are asked for, the first decides. */
export const PROVIDED = ['Controllers', 'Scheduler'] as const;
export type Service = (typeof PROVIDED)[number];

const recordSchema = z.object({
  /** By UID, so that a control plane that reattaches the data does not inherit the confirmation. */
  controlPlane: z.object({ namespace: z.string().optional(), name: z.string(), uid: z.string() }),
  /** The first service that was asked for. A confirmation for the scheduler alone does not cover the controllers. */
  service: z.enum(PROVIDED),
  /** An owner has confirmed the first start, or there was nothing to confirm. */
  isConfirmed: z.boolean(),
  decidedAt: z.iso.datetime(),
  /** When a request or unfinished work last needed them. Any replica sets it, and the leader removes it as they go to sleep. */
  neededAt: z.iso.datetime().optional(),
  /** They have been seen to act at least once. */
  hasActed: z.boolean().optional(),
  /** The leader has seen a migration hold the path, so the next control plane on it is the same one. */
  isMoving: z.boolean().optional(),
  /** What the leader last saw. */
  state: z.enum(['Starting', 'Running', 'Asleep', 'Failing', 'External']),
  reason: z.string().optional(),
});

export type ControllersRecord = z.infer<typeof recordSchema>;

/** Its id is the cluster path, so that it can follow a move. */
export const CONTROLLERS_FORMAT = jsonFormat(
  { record: 'controllers', version: '1', remedy: 'Upgrade Planedeck, or delete it and start the controllers again.' },
  'controllers',
  recordSchema,
);
