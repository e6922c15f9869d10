import { z } from 'zod';
import { NO_NAMESPACE } from '../paths';
import { planQuery } from '../plan/api';
import { blueprintChoice } from '../schemas/blueprint';
import { dnsLabel, labelMap, labelsOf, lifetime, objectName, resourceVersion, shortText } from '../schemas/fields';
import { deletionPolicy, registrationSchema } from '../schemas/kplane';
import { SCHEDULE_LIMITS } from '../schemas/lifetime';

export const controlPlaneParams = z.object({
  namespace: z
    .string()
    .transform((value) => (value === NO_NAMESPACE ? undefined : value))
    .pipe(dnsLabel.optional()),
  name: objectName,
});
export const registrationParams = controlPlaneParams.extend({ registration: objectName });

export const kubeconfigQuery = z.object({ endpoint: z.enum(['external', 'internal']).default('external') });

const createOptions = z
  .object({
    className: objectName,
    deletionPolicy,
    clusterPath: dnsLabel,
    labels: labelMap,
    blueprint: blueprintChoice,
    reattach: z.boolean(),
    expiresIn: lifetime,
    /** It is to be a clone, so it gets none of the data that its name may have retained. */
    fromSnapshot: dnsLabel,
    /** True asks for controllers and a scheduler, and false leaves them out of its blueprint's Registration. */
    controllers: z.boolean(),
  })
  .partial();

export const createRequest = z.strictObject({ name: dnsLabel, ...createOptions.shape });

/** Given the policy that a preview showed, a create is refused if a blueprint or a class has since changed it. */
export const createQuery = planQuery.extend({ policy: deletionPolicy.optional() });

/** Takes invalid names too, since saying what is wrong with them is the point. */
export const previewRequest = createRequest.extend({
  namespace: shortText.min(1),
  name: shortText.min(1),
  clusterPath: shortText.min(1).optional(),
});

/** Like `resourceVersion`, but a change of status alone is no conflict. */
const revision = shortText.min(1).optional();

/** `every` is in seconds. */
export const scheduleSchema = z.strictObject({
  every: lifetime.min(SCHEDULE_LIMITS.shortest),
  keep: z.int().min(1).max(SCHEDULE_LIMITS.mostKept),
});

/** A merge patch: null clears a field, or removes a label. */
export const editRequest = z.strictObject({
  resourceVersion,
  revision,
  className: objectName.nullish(),
  deletionPolicy: deletionPolicy.nullish(),
  clusterPath: dnsLabel.optional(),
  labels: labelsOf(z.string().nullable()).optional(),
  /** Counted from now. */
  expiresIn: lifetime.nullish(),
  /** For this long from now, it does not expire for being idle. It also counts as use. */
  keepFor: lifetime.optional(),
  snapshotSchedule: scheduleSchema.nullish(),
});

/** Given what a confirmation showed, a delete is refused if the object or its policy is no longer that. */
export const deleteQuery = planQuery.extend({
  uid: shortText.optional(),
  policy: deletionPolicy.optional(),
  eraseSnapshots: z.stringbool().optional(),
});

const { mode, services } = registrationSchema.shape.spec.shape;
const endpointRef = z.strictObject({ name: objectName });
const kubeconfigSecretRef = z.strictObject({ namespace: dnsLabel, name: objectName });

export const registrationEdit = z.strictObject({
  resourceVersion,
  revision,
  services,
  mode: mode.nullable(),
  endpointRef: endpointRef.nullish(),
  kubeconfigSecretRef: kubeconfigSecretRef.nullish(),
});

export const registrationCreate = z.strictObject({
  name: objectName,
  services,
  mode,
  endpointRef: endpointRef.optional(),
  kubeconfigSecretRef: kubeconfigSecretRef.optional(),
});

export type CreateRequest = z.infer<typeof createRequest>;
export type PreviewRequest = z.infer<typeof previewRequest>;
