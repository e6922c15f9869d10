import { z } from 'zod';
import { jsonFormat } from '../state';

const typeSchema = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  /** Known once an object of the type has been applied. */
  plural: z.string().optional(),
  /** The control plane answered the last attempt in full, and has never taken an object of this type. */
  isRefused: z.boolean().optional(),
});
export type AddonType = z.infer<typeof typeSchema>;

const installationSchema = z.object({
  name: z.string(),
  /** The one that was last tried. */
  revision: z.string(),
  state: z.enum(['Pending', 'Applied', 'Conflict', 'Failed']),
  reason: z.string().optional(),
  /** Every type of which the control plane may hold one of its objects. It is stored before any is applied. */
  types: z.array(typeSchema),
  /** A digest of the fields that it owned when this revision was last applied whole. */
  fingerprint: z.string().optional(),
  /** The rollout's `retries` at the last attempt, and its `skips` when this began to fail. */
  retries: z.number(),
  skips: z.number().optional(),
});
/** One add-on in one control plane. */
export type Installation = z.infer<typeof installationSchema>;

const installedSchema = z.object({
  addons: z.array(installationSchema),
  /** The control plane has been Ready with its add-ons, so no add-on holds it back again. */
  wasReady: z.boolean(),
  /** When a write through the proxy last came near an add-on's object, until the leader has looked. */
  touchedAt: z.string().optional(),
});
export type Installed = z.infer<typeof installedSchema>;

/** It goes by cluster path, as the data does, and so holds through a move, a migration and a reattach. */
export const INSTALLED_FORMAT = jsonFormat({ record: 'addon-state', version: '1' }, 'state', installedSchema);

const rolloutSchema = z.object({
  name: z.string(),
  /** The UID and generation of the Addon that was last read, and the versions of its ConfigMaps then. */
  read: z.object({ addon: z.string(), configMaps: z.string() }).optional(),
  /** Why that could not be used. */
  problem: z.string().optional(),
  /** The revision that is being rolled out, and the last one that reached the whole fleet. */
  target: z.string().optional(),
  stable: z.string().optional(),
  /** The revisions that are stored. Control planes that a wave has not reached are repaired from an earlier one. */
  revisions: z.array(z.object({ id: z.string(), chunks: z.number() })),
  /** `paths` is empty between waves. */
  wave: z.object({ number: z.number(), paths: z.array(z.string()), startedAt: z.number() }),
  /** How often an admin has asked to try the failures again, and to go on without them. */
  retries: z.number(),
  skips: z.number(),
});
export type Rollout = z.infer<typeof rolloutSchema>;

export const ROLLOUT_FORMAT = jsonFormat({ record: 'addon-rollout', version: '1' }, 'rollout', rolloutSchema);

export const NO_WAVE = { number: 0, paths: [], startedAt: 0 };

export const newRollout = (name: string): Rollout => ({ name, revisions: [], wave: NO_WAVE, retries: 0, skips: 0 });
