import { z } from 'zod';
import { namedObject } from '../named-object';
import { planSchema } from '../plan/api';
import { addonStandingSchema } from '../schemas/addon';
import { labelSelector } from '../schemas/blueprint';
import { dnsLabel, objectName } from '../schemas/fields';
import { denials } from '../schemas/replies';

export { ADDON_STATES, type AddonStanding, type AddonState } from '../schemas/addon';

/** `Invalid` means that its manifests cannot be read. Control planes then keep what they have. */
const ROLLOUT_PHASES = ['Rolling', 'Stopped', 'Complete', 'Invalid'] as const;
export type RolloutPhase = (typeof ROLLOUT_PHASES)[number];

const addonViewSchema = namedObject('AddonView', {
  name: z.string(),
  selector: labelSelector.optional(),
  /** The classes that name it, of those that the caller can see. */
  classes: z.array(z.string()),
  /** These three count the control planes that it reaches and that the caller may list. A conflict counts as failed. */
  applied: z.number(),
  pending: z.number(),
  failed: z.number(),
  /** The rollout covers the whole fleet, so only platform admins see it. */
  rollout: namedObject('AddonRollout', {
    phase: z.enum(ROLLOUT_PHASES),
    /** Whole sentences that say where it stands, and the way on. */
    message: z.string(),
    /** The number of the latest wave. It is 0 before the first. */
    wave: z.number(),
    /** Names the content that is being rolled out. */
    revision: z.string().optional(),
  }).optional(),
});
export type AddonView = z.infer<typeof addonViewSchema>;

export const addonListSchema = namedObject('AddonList', {
  items: z.array(addonViewSchema),
  /** Why add-ons are off in this installation, or null if they work. */
  unavailable: z.string().nullable(),
  denied: denials('create', 'edit', 'delete'),
});
export type AddonList = z.infer<typeof addonListSchema>;

const addonObjectSchema = namedObject('AddonObject', {
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
});
export type AddonObjectRef = z.infer<typeof addonObjectSchema>;

const addonTargetSchema = namedObject('AddonTarget', { namespace: z.string(), ...addonStandingSchema.shape });

export const addonDetailSchema = namedObject('AddonDetail', {
  ...addonViewSchema.shape,
  /** Send it back with a write, which is then refused if someone else has changed the add-on. */
  version: z.string(),
  /** The first 200 of the control planes that count as failed, and of those that count as pending. */
  failures: z.array(addonTargetSchema),
  waiting: z.array(addonTargetSchema),
  /** What it holds, for platform admins. */
  objects: z.array(addonObjectSchema).optional(),
  /** The tool that applies it from Git, such as `Argo CD`, which would undo a change that is made here. */
  managedBy: z.string().optional(),
  denied: denials('edit', 'delete'),
});
export type AddonDetail = z.infer<typeof addonDetailSchema>;

export const addonManifestsSchema = namedObject('AddonManifests', { manifests: z.string(), version: z.string() });
export type AddonManifests = z.infer<typeof addonManifestsSchema>;

export const addonParams = z.object({ name: objectName });

export const addonCreate = z.strictObject({ name: dnsLabel, manifests: z.string(), selector: labelSelector.nullish() });

/** What is left out stays as it is. A null `selector` removes it, and an empty one selects every control plane. */
export const addonWrite = z.strictObject({
  manifests: z.string().optional(),
  selector: labelSelector.nullish(),
  version: z.string().max(64).optional(),
});

export const addonResume = z.strictObject({
  /** Goes on without the control planes that have failed. Otherwise those are tried again first. */
  skipFailed: z.boolean().optional(),
});

export const addonChangeSchema = namedObject('AddonChange', {
  name: z.string(),
  /** Compared with the manifests that were last read. */
  added: z.array(addonObjectSchema),
  changed: z.array(addonObjectSchema),
  removed: z.array(addonObjectSchema),
  /** How many control planes it reaches afterwards, how many of those are new to it, and how many that have it lose it. */
  reaches: z.number(),
  joining: z.number(),
  leaving: z.number(),
  /** The size of each wave, if none fails. */
  waves: z.array(z.number()),
  plan: planSchema,
});
export type AddonChange = z.infer<typeof addonChangeSchema>;
