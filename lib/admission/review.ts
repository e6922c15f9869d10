import { z } from 'zod';
import type { ErrorBody } from '../problems/api';
import { CODES } from '../problems/catalogue';

/* The AdmissionReview exchange, as far as Planedeck uses it. */

const object = z.looseObject({ metadata: z.looseObject({}) }).nullish();

export const admissionReview = z.object({
  request: z.object({
    uid: z.string(),
    operation: z.enum(['CREATE', 'UPDATE', 'DELETE', 'CONNECT']),
    kind: z.object({ kind: z.string() }),
    namespace: z.string().optional(),
    dryRun: z.boolean().optional(),
    userInfo: z.object({
      username: z.string(),
      uid: z.string().optional(),
      groups: z.array(z.string()).optional(),
      extra: z.record(z.string(), z.array(z.string())).optional(),
    }),
    options: z.object({ fieldManager: z.string().optional(), preconditions: z.object({}).nullish() }).nullish(),
    object,
    oldObject: object,
  }),
});

export type AdmissionRequest = z.infer<typeof admissionReview>['request'];

export interface PatchOperation {
  op: 'add';
  path: string;
  value: unknown;
}

export interface AdmissionDecision {
  refusal?: ErrorBody;
  patch?: PatchOperation[];
  warnings?: string[];
}

export function replyTo({ uid }: AdmissionRequest, { refusal, patch = [], warnings }: AdmissionDecision): object {
  // Clients tell an object that already exists by this reason, and go on from there.
  const status = refusal && {
    code: CODES[refusal.code].status === 422 ? 400 : CODES[refusal.code].status,
    reason: refusal.code,
    message: `${refusal.message} (${refusal.code})`,
  };
  const bytes = new TextEncoder().encode(JSON.stringify(patch));
  const change = patch.length > 0 && {
    patchType: 'JSONPatch',
    patch: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join('')),
  };
  return {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    response: { uid, allowed: !refusal, status, warnings, ...change },
  };
}
