import { z } from 'zod';
import type { Claims } from '../claims/claim';
import { isAppError, type AppError } from '../errors';
import type { Fleet } from '../fleet/fleet';
import { isSameRef } from '../kube/object';
import { namedObject } from '../named-object';
import { diagnostic, errorCodeSchema } from '../problems/api';
import type { ErrorCode } from '../problems/catalogue';
import type { ControlPlane } from '../schemas/kplane';

/** No message names another control plane or its namespace: whoever reads it may be a tenant. */
export const problemSchema = namedObject('Problem', {
  ...diagnostic(errorCodeSchema),
  /** The field of the request to change in order to fix it. */
  field: z.string().optional(),
  /** False for something to know, which refuses nothing. */
  blocking: z.boolean(),
});
export type Problem = z.infer<typeof problemSchema>;

export function problem(code: ErrorCode, field: string, message: string): Problem {
  return { code, message, field, blocking: true };
}

export function problemOf({ code, message, details }: AppError): Problem {
  return { code, message, field: details.field, blocking: true };
}

/** A check's refusal as a problem, or none if it passes. */
export function attempt(check: () => unknown): Problem[] {
  try {
    check();
    return [];
  } catch (error) {
    if (isAppError(error)) return [problemOf(error)];
    throw error;
  }
}

export interface World {
  claims: Claims;
  fleet: Fleet;
}

export function others(users: ControlPlane[], { metadata }: ControlPlane): ControlPlane[] {
  return users.filter((user) => !isSameRef(user.metadata, metadata));
}
