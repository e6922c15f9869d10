import { z } from 'zod';
import { namedObject } from '../named-object';
import { planSchema } from '../plan/api';
import { ERROR_CODES } from './catalogue';

/** The fields that an error, a guard's problem, a finding and a plan's issue all begin with. */
export function diagnostic<Code extends z.ZodType>(code: Code): { code: Code; message: z.ZodString } {
  return { code, message: z.string() };
}

export const errorCodeSchema = z.enum(ERROR_CODES).meta({ id: 'ErrorCode' });

const errorDetailsSchema = namedObject('ErrorDetails', {
  field: z.string().optional(),
  /** The line at fault in the file that was sent. */
  line: z.number().optional(),
  /** A name that is free, where the one asked for is not. */
  suggestedName: z.string().optional(),
  /** The types that an ambiguous or unknown name may have meant. */
  candidates: z.array(z.string()).optional(),
  /** In seconds. */
  retryAfter: z.number().optional(),
  /** With `PlanChanged`, what the change would do now. */
  plan: planSchema.optional(),
});
export type ErrorDetails = z.infer<typeof errorDetailsSchema>;

export const errorBodySchema = namedObject('ErrorBody', {
  ...diagnostic(errorCodeSchema),
  ...errorDetailsSchema.shape,
});
export type ErrorBody = z.infer<typeof errorBodySchema>;
