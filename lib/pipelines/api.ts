import { z } from 'zod';
import { issuedAccessSchema } from '../access/api';
import { AppError } from '../errors';
import type { Subject } from '../kube/core';
import { namedObject } from '../named-object';
import { pipelineOfSubject } from '../rbac/pipelines';
import { dnsLabel } from '../schemas/fields';
import { denials } from '../schemas/replies';
import { MEMBER_ROLES } from '../tenants/kinds';
import { PIPELINE_ROLES, ruleFault } from './rule';

const NEVER_OWNER =
  'cannot be owner for a pipeline, since an owner can give access that outlasts a run. Choose editor, reader or viewer';

export function refusePipelineAsOwner(subject: Subject | undefined, field: string): void {
  if (subject && pipelineOfSubject(subject)) throw new AppError('Invalid', `The role ${NEVER_OWNER}.`, { field });
}

export const pipelineRequest = z
  .strictObject({
    name: dnsLabel,
    role: z.enum(PIPELINE_ROLES, { error: ({ input }) => (input === 'owner' ? NEVER_OWNER : undefined) }),
    issuer: z.string().min(1).max(500).describe('One of those that the platform allows.'),
    claims: z.record(z.string(), z.string()).describe("What a job's token must have, exactly."),
  })
  .superRefine(({ issuer, claims }, context) => {
    const { claim, message } = ruleFault(issuer, claims) ?? {};
    if (message)
      context.addIssue({ code: 'custom', path: claim === undefined ? ['claims'] : ['claims', claim], message });
  });
export type PipelineRequest = z.infer<typeof pipelineRequest>;

export const pipelineParams = z.object({ name: dnsLabel, pipeline: dnsLabel });
export type PipelineParams = z.infer<typeof pipelineParams>;

export const attemptSchema = namedObject('PipelineAttempt', {
  at: z.string(),
  run: z.string(),
  /** The job's repository and ref, or else its token's subject. */
  source: z.string(),
  /** Why it was refused. */
  reason: z.string().optional(),
});
export type Attempt = z.infer<typeof attemptSchema>;

export const pipelineViewSchema = namedObject('Pipeline', {
  name: z.string(),
  /** The highest that its RoleBindings in the tenant give. */
  role: z.enum(MEMBER_ROLES).nullable(),
  issuer: z.string(),
  claims: z.record(z.string(), z.string()),
  /** Its name in RBAC and in the activity. A dry run has none yet. */
  user: z.string().optional(),
  createdBy: z.string(),
  createdAt: z.string(),
  /** Why no job can use it just now. */
  fault: z.string().optional(),
  lastRun: attemptSchema.optional(),
  lastRefusal: attemptSchema.optional(),
});
export type PipelineView = z.infer<typeof pipelineViewSchema>;

export const pipelineListSchema = namedObject('PipelineList', {
  items: z.array(pipelineViewSchema),
  /** Those that the platform allows. */
  issuers: z.array(z.string()),
  /** What a job's token must be for, which is Planedeck's public URL. */
  audience: z.string().nullable(),
  denied: denials('add', 'remove'),
});
export type PipelineList = z.infer<typeof pipelineListSchema>;

export const pipelineRemovalSchema = namedObject('PipelineRemoval', {
  /** What its jobs have made inside control planes, which does not end with it. */
  holdings: issuedAccessSchema,
});
export type PipelineRemoval = z.infer<typeof pipelineRemovalSchema>;

export const pipelineSignInRequest = z.strictObject({
  tenant: dnsLabel,
  name: dnsLabel,
  idToken: z.string().min(1).max(32_768).describe("The job's OIDC token, whose audience is Planedeck's public URL."),
});
export type PipelineSignInRequest = z.infer<typeof pipelineSignInRequest>;

export const pipelineTokenSchema = namedObject('PipelineToken', { token: z.string(), expiresAt: z.string() });
export type PipelineToken = z.infer<typeof pipelineTokenSchema>;
