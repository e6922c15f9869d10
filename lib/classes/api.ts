import { z } from 'zod';
import { scheduleSchema } from '../control-planes/requests';
import { usageSchema } from '../fleet/api';
import { refSchema } from '../kube/api';
import { namedObject } from '../named-object';
import { planSchema } from '../plan/api';
import { MODES } from '../schemas/enums';
import { dnsLabel, lifetime, objectName, resourceVersion } from '../schemas/fields';
import { classSchema, deletionPolicy } from '../schemas/kplane';
import { denials } from '../schemas/replies';

export const classParams = z.object({ name: objectName });

export const classesQuery = z.object({
  namespace: dnsLabel.optional().describe('List only the classes that this namespace may use.'),
});

const word = z.string().min(1).max(253);
const limit = z.int().min(1).nullish();
const place = { namespace: dnsLabel, name: objectName };

/** A merge patch of the spec, so null clears a field, and fields that a newer kplane adds are left alone. */
const fields = {
  deletionPolicy: deletionPolicy.nullish(),
  modesAllowed: z.array(z.enum(MODES)).nullish(),
  addons: z.array(word).max(100).nullish(),
  auth: z.strictObject({ model: word.nullish(), defaultRole: word.nullish() }).nullish(),
  gateway: z
    .strictObject({
      hostnameTemplate: z.string().min(1).max(1024),
      parentRef: z.strictObject(place),
      apiServerRef: z.strictObject({ ...place, port: z.int().min(1).max(65535) }).nullish(),
    })
    .nullish(),
  /** The rest are kept in annotations. Times are in seconds. */
  defaultLifetime: lifetime.nullish(),
  maxLifetime: lifetime.nullish(),
  allowDestroy: z.boolean().optional(),
  sleepAfter: z.union([lifetime, z.literal('never')]).nullish(),
  snapshotSchedule: scheduleSchema.nullish(),
  /** A control plane that names no class gets this one. */
  default: z.boolean().optional(),
  maxIdle: lifetime.nullish(),
  maxObjects: limit,
  maxBytes: limit,
  /** Requests a second. */
  maxRequestRate: limit,
  /** How many control planes the caller has been told this turns to Destroy. Confirming the plan does as well. */
  confirmDestroy: z.int().min(0).optional(),
};

export const classCreate = z.strictObject({ name: objectName, ...fields });
export const classEdit = z.strictObject({ resourceVersion, ...fields });

const classViewSchema = namedObject('ClassView', {
  name: z.string(),
  deletionPolicy,
  hostnameTemplate: z.string().optional(),
  defaultLifetime: z.number().optional(),
  maxLifetime: z.number().optional(),
  allowDestroy: z.boolean(),
  default: z.boolean(),
  maxIdle: z.number().optional(),
  maxObjects: z.number().optional(),
  maxBytes: z.number().optional(),
  maxRequestRate: z.number().optional(),
});
export type ClassView = z.infer<typeof classViewSchema>;

const classDetailSchema = namedObject('ClassDetail', {
  ...classViewSchema.shape,
  resourceVersion: z.string(),
  /** How long controllers stay awake after the last request, in seconds. Without it, 30 minutes. */
  sleepAfter: z.union([z.number(), z.literal('never')]).optional(),
  /** The snapshots that it requires of each of its control planes. */
  snapshotSchedule: scheduleSchema.optional(),
  /** Without `gateway`, which names the platform's own objects, unless the caller may read classes. */
  spec: classSchema.shape.spec,
  users: usageSchema(refSchema),
  /** Those of `spec.addons` that do not exist. */
  missingAddons: z.array(z.string()),
  /** The blueprints that the caller can see and that lead to it. */
  blueprints: z.array(refSchema),
});
export type ClassDetail = z.infer<typeof classDetailSchema>;

export const classListSchema = namedObject('ClassList', {
  items: z.array(classDetailSchema),
  /** What a control plane that names no class gets. */
  defaultClass: z.string().optional(),
  /** Whether a new control plane must have a class. */
  required: z.boolean(),
  denied: denials('create', 'edit', 'delete'),
});
export type ClassList = z.infer<typeof classListSchema>;

export const classWrittenSchema = namedObject('ClassWritten', {
  name: z.string(),
  /** `count` is of the whole fleet. `total` and `items` are what the caller may list of it. */
  turnsToDestroy: z.object({ ...usageSchema(refSchema).shape, count: z.number() }),
  changesHostnames: z.number(),
  /** The blueprints that the caller can see, and from which a create would be refused after this change. */
  breaksBlueprints: z.array(refSchema),
  manifest: z.string(),
  plan: planSchema,
});
export type ClassWritten = z.infer<typeof classWrittenSchema>;
