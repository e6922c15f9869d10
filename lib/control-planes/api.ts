import { z } from 'zod';
import { controllersSchema } from '../controllers/api';
import { resolvedUrlSchema } from '../endpoints/api';
import { URL_KINDS } from '../endpoints/urls';
import { fleetRowSchema } from '../fleet/api';
import { problemSchema } from '../guards/problem';
import { measurementSchema } from '../meter/api';
import { namedObject } from '../named-object';
import { planSchema } from '../plan/api';
import { namingSchema } from '../names/api';
import { explanationSchema } from '../operator/api';
import { addonStandingSchema } from '../schemas/addon';
import { patchEffectSchema } from '../schemas/blueprint-template';
import { condition, secretReference } from '../schemas/common';
import { registrationSchema } from '../schemas/kplane';
import { denials, eachOf, effectivePolicySchema } from '../schemas/replies';
import { pendingDeletionSchema } from './deletion';
import { namesSchema } from './names';
import { scheduleSchema } from './requests';
import { serviceStateSchema } from './service-states';
import { verificationSchema } from './trust';

export const namePreviewSchema = namedObject('NamePreview', {
  ...namesSchema.shape,
  problems: z.array(problemSchema),
  /** False where the caller may not create, and so is not told of collisions. */
  collisionsChecked: z.boolean(),
  suggestedName: z.string().optional(),
  naming: namingSchema,
  deletionPolicy: effectivePolicySchema,
  expiresAt: z.string().optional(),
  protected: z.boolean(),
  yaml: z.string(),
  /** What each of the blueprint's patches did. */
  patches: z.array(patchEffectSchema),
  /** What the create would do. It is left out where the create would be refused. */
  plan: planSchema.optional(),
});
export type NamePreview = z.infer<typeof namePreviewSchema>;

const scheduleViewSchema = namedObject('ScheduleView', {
  ...scheduleSchema.shape,
  source: z.enum(['own', 'class', 'blueprint']),
  /** The name of the class or the blueprint. */
  name: z.string().optional(),
  /** The control plane has left that class or blueprint, whose schedule goes on until it is released. */
  isEarlier: z.boolean().optional(),
});
export type ScheduleView = z.infer<typeof scheduleViewSchema>;

export const controlPlaneDetailSchema = namedObject('ControlPlaneDetail', {
  ...fleetRowSchema.shape,
  uid: z.string(),
  resourceVersion: z.string(),
  revision: z.string(),
  conditions: z.array(condition),
  /** Set when the conditions are missing or out of date, with what may be the cause. */
  unreported: explanationSchema.optional(),
  names: namesSchema,
  holdsClaim: z.boolean(),
  controllers: controllersSchema,
  /** Null where the user may not read Endpoints. */
  endpoints: eachOf(URL_KINDS, resolvedUrlSchema).partial().nullable(),
  endpointName: z.string().optional(),
  deletionPolicy: effectivePolicySchema,
  deletion: pendingDeletionSchema.optional(),
  /** How far ahead its class lets the expiry be, in seconds. */
  maxLifetime: z.number().optional(),
  /** The expiry that it has been given. Its class may expire it earlier, for being idle. */
  ownExpiresAt: z.string().optional(),
  /** Its class's limit on idleness in seconds, and why its idle time is not being counted, if it is not. */
  idleLimit: z.object({ maxIdle: z.number(), uncounted: z.string().optional() }).optional(),
  /** Why Planedeck will not delete it when it expires. */
  expiryHold: z.string().optional(),
  /** Whether the webhook holds kubectl to protection and lifetimes. */
  holdsKubectl: z.boolean(),
  addons: z.array(addonStandingSchema),
  /** Absent until it has been measured. It names no types to a user who may not look inside. */
  measurement: measurementSchema.optional(),
  /** The control plane's own schedule, as opposed to its class's or its blueprint's. */
  snapshotSchedule: scheduleSchema.optional(),
  /** Every schedule that is in effect, its own among them. Each keeps snapshots for itself. */
  snapshotSchedules: z.array(scheduleViewSchema),
  problems: z.array(problemSchema),
  deleteProblems: z.array(problemSchema),
  denied: denials(
    'edit',
    'delete',
    'protect',
    'admin',
    'view',
    'kubeconfig',
    'sharedKubeconfig',
    'tokens',
    'rotate',
    'startControllers',
    'addRegistration',
    'editRegistration',
    'removeRegistration',
  ),
  yaml: z.string(),
});
export type ControlPlaneDetail = z.infer<typeof controlPlaneDetailSchema>;

export const kubeconfigInfoSchema = namedObject('KubeconfigInfo', {
  /** `shared` holds the operator's token. `personal` goes through the proxy, and ends with its holder's role. */
  kind: z.enum(['shared', 'personal']),
  context: z.string(),
  server: z.string(),
  expiresAt: z.string().nullable(),
  /** What becomes of the server's certificate with this file. */
  verification: verificationSchema,
});
export type KubeconfigInfo = z.infer<typeof kubeconfigInfoSchema>;

export const registrationViewSchema = namedObject('RegistrationView', {
  ...registrationSchema.shape.spec.omit({ controlPlaneRef: true }).shape,
  name: z.string(),
  resourceVersion: z.string(),
  revision: z.string(),
  /** The control plane owns it, as it does a blueprint's, so it is deleted with that. */
  owned: z.boolean(),
  /** kplane has found its URL and its Secret. That does not mean that anything provides its services. */
  ready: z.boolean(),
  serviceStates: z.array(serviceStateSchema),
  reason: z.string(),
  resolvedEndpoint: z.string().optional(),
  resolvedSecret: secretReference.optional(),
  problems: z.array(problemSchema),
});
export type RegistrationView = z.infer<typeof registrationViewSchema>;
