import { z } from 'zod';
import { ERROR_CODES } from '../problems/catalogue';

export const errorReply = z
  .object({
    error: z.object({
      code: z.enum(ERROR_CODES),
      message: z.string(),
      field: z.string().optional(),
      line: z.number().optional(),
      suggestedName: z.string().optional(),
      candidates: z.array(z.string()).optional(),
      retryAfter: z.number().optional(),
    }),
  })
  .meta({ id: 'Error' });
