import { z } from 'zod';
import { namedObject } from '../named-object';
import { dnsLabel } from '../schemas/fields';

export const unlinkedSchema = namedObject('Unlinked', {
  name: z.string(),
  /**
   * `replaced`: a tenant's namespace has a new UID. `unrecorded`: the record of tenants lacks it. `gone`: there is no
   * such namespace, so it can only be forgotten. `paths`: only its claims are those of an earlier namespace.
   */
  cause: z.enum(['replaced', 'unrecorded', 'gone', 'paths']),
  /** The place that it gets back, if it was a tenant. */
  tenant: z.object({ parent: z.string().optional(), quota: z.number().nullable() }).optional(),
  /** How many projects are below it, which its members inherit again. */
  projects: z.number(),
  /** By how much its parent's projects would then hold more than the parent's quota. */
  excess: z.number(),
  /** `inUse`: a control plane of that name is there, on that path. */
  paths: z.array(z.object({ clusterPath: z.string(), name: z.string(), inUse: z.boolean() })),
});

export type Unlinked = z.infer<typeof unlinkedSchema>;

export const relinkPlanSchema = namedObject('RelinkPlan', { items: z.array(unlinkedSchema), fingerprint: z.string() });

export type RelinkPlan = z.infer<typeof relinkPlanSchema>;

export const relinkRequest = z.strictObject({
  /** Without it, every one that has a namespace. */
  namespaces: z.array(dnsLabel).min(1).optional(),
  /** They are not the namespaces that Planedeck knew: they leave the tree, and the old data stays with admins. */
  forget: z.boolean().optional(),
  /** From the preview. With it, the call is refused if the preview is out of date. */
  fingerprint: z.string().max(64).optional(),
});

export type RelinkRequest = z.infer<typeof relinkRequest>;
