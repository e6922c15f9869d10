import { z } from 'zod';
import { namedObject } from '../named-object';
import { planSchema } from '../plan/api';
import { diagnostic } from '../problems/api';
import { CODES, type Code } from '../problems/catalogue';
import { deletionPolicy } from '../schemas/kplane';
import { scopeSchema } from '../schemas/replies';
import { journalSchema, migrationStepSchema } from './journal';
import { operatorSchema } from './operator';
import { PHASES } from './phase';

/** Something that a plan found, with every object that it applies to. */
const issueSchema = namedObject('Issue', {
  ...diagnostic(z.enum(Object.keys(CODES) as Code[])),
  remedy: z.string(),
  subjects: z.array(z.string()),
  /** A blocker that the admin's word can lift. */
  acknowledgeable: z.boolean().optional(),
});
export type Issue = z.infer<typeof issueSchema>;

const stepViewSchema = namedObject('StepView', { ...migrationStepSchema.shape, title: z.string() });
export type StepView = z.infer<typeof stepViewSchema>;

export const migrationNoticeSchema = journalSchema
  .pick({ id: true, kind: true, phase: true })
  .meta({ id: 'MigrationNotice' });
export type MigrationNotice = z.infer<typeof migrationNoticeSchema>;

/** Where an abandoned migration has left one control plane. */
const whereaboutsSchema = namedObject('Whereabouts', {
  name: z.string(),
  clusterPath: z.string(),
  /** Such as `team/dev`. There are two where a move has copied it, and none where only the backup holds it. */
  places: z.array(z.string()),
  /** Its state and what to do about it, in whole sentences. */
  advice: z.string(),
  needsAction: z.boolean(),
});
export type Whereabouts = z.infer<typeof whereaboutsSchema>;

export const migrationViewSchema = namedObject('MigrationView', {
  ...migrationNoticeSchema.shape,
  phase: z.enum(PHASES),
  ...journalSchema.pick({ direction: true, controlPlanes: true, history: true, notes: true, error: true }).shape,
  ...journalSchema.pick({ operator: true, operatorImage: true, acknowledged: true, backupDeleted: true }).shape,
  ...journalSchema.pick({ from: true, to: true }).shape,
  /** Empty except in the dry run of a rollback, as nothing starts with a blocker. */
  blockers: z.array(issueSchema),
  /** In the reply to a rollback. */
  warnings: z.array(issueSchema).optional(),
  /** Where each control plane is now, once it has been abandoned. */
  whereabouts: z.array(whereaboutsSchema).optional(),
  steps: z.array(stepViewSchema),
  secondsLeft: z.number().optional(),
  hasBackup: z.boolean(),
  hasReport: z.boolean(),
  awaiting: z
    .object({ count: z.number(), examples: z.array(z.string()), earliestTokenExpiry: z.string().optional() })
    .optional(),
});
export type MigrationView = z.infer<typeof migrationViewSchema>;

const planIssuesSchema = namedObject('PlanIssues', { blockers: z.array(issueSchema), warnings: z.array(issueSchema) });
export type PlanIssues = z.infer<typeof planIssuesSchema>;

/** Where an object is before or after. Generated clients know it by its released name, which therefore stays. */
const objectPlaceSchema = namedObject('Standing', {
  namespace: z.string().optional(),
  clusterPath: z.string().optional(),
  managementNamespace: z.string().optional(),
  url: z.string().optional(),
});
export type ObjectPlace = z.infer<typeof objectPlaceSchema>;

const objectChangeSchema = namedObject('ObjectChange', {
  kind: z.string(),
  name: z.string(),
  before: objectPlaceSchema,
  after: objectPlaceSchema,
});
export type ObjectChange = z.infer<typeof objectChangeSchema>;

/** A binding through which somebody will reach control planes in their new namespaces. */
const accessGainSchema = namedObject('AccessGain', {
  binding: z.string(),
  role: z.string(),
  /** Undefined for a cluster-wide binding, which then holds in every tenant's namespace. */
  namespace: z.string().optional(),
  subjects: z.array(z.string()),
  verbs: z.array(z.string()),
  kubeconfig: z.boolean(),
  /** Set where the role is limited by name. It matches those names in every namespace that the binding covers. */
  names: z.array(z.string()).optional(),
});
export type AccessGain = z.infer<typeof accessGainSchema>;

/** A plan as a person reads it. */
const reviewSchema = namedObject('Review', {
  changes: z.array(objectChangeSchema),
  newNamespaces: z.array(z.string()),
  /** Routes and grants that will be made, and routes that will be removed. */
  routing: z.object({ added: z.array(z.string()), removed: z.array(z.string()) }),
  access: z.array(accessGainSchema),
});
export type Review = z.infer<typeof reviewSchema>;

export const planViewSchema = namedObject('PlanView', {
  ...planIssuesSchema.shape,
  ...reviewSchema.shape,
  version: z.literal(1),
  /** Nothing is stored under it: a plan writes nothing. */
  id: z.string(),
  phase: z.literal('Planned'),
  fingerprint: z.string(),
  steps: z.array(stepViewSchema),
  plan: planSchema,
});
export type PlanView = z.infer<typeof planViewSchema>;

const candidateSchema = namedObject('Candidate', {
  name: z.string(),
  labels: z.record(z.string(), z.string()),
  className: z.string().optional(),
  clusterPath: z.string(),
  deletionPolicy,
  ready: z.boolean(),
});
export type Candidate = z.infer<typeof candidateSchema>;

export const inventorySchema = namedObject('Inventory', {
  kinds: z.array(z.object({ kind: z.string(), scope: scopeSchema.nullable(), count: z.number() })),
  /** The control planes that need a namespace. */
  candidates: z.array(candidateSchema),
  namespaces: z.array(z.string()),
  operators: z.array(operatorSchema),
  dependents: z.number(),
});
export type Inventory = z.infer<typeof inventorySchema>;
