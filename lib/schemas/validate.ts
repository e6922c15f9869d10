import type { z } from 'zod';
import { AppError } from '../errors';

/** Parses input, or throws an error that names the first field at fault. */
export function validate<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input, { error: phrase });
  if (result.success) return result.data;
  const issue = result.error.issues[0] as z.core.$ZodIssue;
  const path = issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0]] : issue.path;
  const field = path.join('.').slice(0, 100) || undefined;
  throw new AppError('Invalid', `${field ?? 'The request body'} ${issue.message}.`, { field });
}

function phrase(issue: z.core.$ZodRawIssue): string | undefined {
  const unit = 'origin' in issue && issue.origin === 'string' ? ' characters' : '';
  switch (issue.code) {
    case 'invalid_type':
      if (issue.expected === 'string' && ['boolean', 'number'].includes(typeof issue.input))
        return `must be a string, but reads as the ${typeof issue.input} ${String(issue.input)}. Put it in quotes`;
      return issue.input === undefined ? 'is required' : `must be of type ${issue.expected}`;
    case 'invalid_value':
      return `must be one of ${issue.values.map(String).join(', ')}`;
    case 'unrecognized_keys':
      return 'is not a known field';
    case 'too_big':
      return `must be at most ${issue.maximum}${unit}`;
    case 'too_small':
      return unit && issue.minimum === 1 ? 'is empty' : `must be at least ${issue.minimum}${unit}`;
    default:
      return 'is not valid';
  }
}
