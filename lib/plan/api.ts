import { z } from 'zod';
import { namedObject } from '../named-object';

/** Everything that a change can do to data or to people, the gravest first. */
export const EFFECT_TYPES = ['erased', 'expires', 'taken-over', 'access-gained', 'access-lost', 'kept'] as const;

const effectShape = {
  type: z.enum(EFFECT_TYPES),
  /** The kind of thing that it happens to, as a singular noun whose plural adds an s, such as `control plane`. */
  what: z.string(),
  /** The part of that thing, such as `data` or `snapshots`. Without it, the effect is on the whole thing. */
  part: z.string().optional(),
  /** Who gains or loses access: a `User`, `Group`, `ServiceAccount`, `Pipeline` or `Tenant`, or `Everyone`. It is left out where the caller may not learn their names. */
  who: z.object({ kind: z.string(), name: z.string(), namespace: z.string().optional() }).optional(),
  /** What they gain or lose, such as `the role owner` or `admin access`. */
  access: z.string().optional(),
  /** When it expires, or until when it is kept. What is kept without a date stays until someone erases it. */
  at: z.string().optional(),
  /** What the expiry does to its data. */
  fate: z.enum(['erased', 'kept']).optional(),
  /** It is not erased now, but will be once it is deleted, which was not so before. */
  onDeletion: z.boolean().optional(),
  /** The change itself creates it, so nothing that exists today is at stake. */
  isNew: z.boolean().optional(),
  /** Whole sentences that say why, or how to avoid it. A note that changes does not make a plan grow. */
  note: z.string().optional(),
};

/** One thing that a change does, to one thing. */
export type Effect = z.infer<z.ZodObject<typeof effectShape>> & {
  /** Such as `team/dev`. */
  name: string;
  /** Tells it from another thing of the same name, as a UID does. It counts in the confirmation, and is not shown. */
  pin?: string;
};

const planEntrySchema = namedObject('PlanEntry', {
  ...effectShape,
  /** How many things this happens to. A very long list of `names` is cut short. */
  count: z.number(),
  names: z.array(z.string()),
});
export type PlanEntry = z.infer<typeof planEntrySchema>;

export const planSchema = namedObject('Plan', {
  effects: z.array(planEntrySchema),
  /** Send this back as `confirm`. The change is then refused with `PlanChanged` if it would do more than this plan. */
  confirmation: z.string(),
  /** Set where data is erased. It is what a person must type before the browser or the CLI confirms. */
  typeToConfirm: z.string().optional(),
});
export type Plan = z.infer<typeof planSchema>;

/** The query of every call that has a plan. A call without `confirm` is made whatever its plan is. */
export const planQuery = z.object({ dryRun: z.stringbool().optional(), confirm: z.string().max(4000).optional() });
export type PlanQuery = z.infer<typeof planQuery>;

export type Planned<View> = View & { plan: Plan };

/** A reply that also says what the change did, or with `dryRun` what it would do. */
export function planned<Shape extends z.ZodRawShape>(
  view: z.ZodObject<Shape>,
): z.ZodObject<Shape & { plan: typeof planSchema }> {
  return namedObject(`Planned${view.meta()?.id}`, { ...view.shape, plan: planSchema });
}
