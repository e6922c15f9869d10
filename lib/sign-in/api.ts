import { z } from 'zod';
import { shortText } from '../schemas/fields';

export const signInRequest = z.union(
  [z.strictObject({ token: z.string() }), z.strictObject({ user: shortText })],
  'must hold either token or user',
);
export const signInLinkQuery = z.object({ code: shortText });
export const singleSignOnQuery = z.object({ next: z.string().optional() });
export const singleSignOnCallbackQuery = z.object({ state: shortText.regex(/^[\w-]+$/) });

export type SignInRequest = z.infer<typeof signInRequest>;
