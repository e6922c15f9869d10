import { z } from 'zod';
import { namedObject } from '../named-object';
import { shortText } from '../schemas/fields';

export const signInRequest = z.union(
  [z.strictObject({ token: z.string() }), z.strictObject({ user: shortText })],
  'must hold either token or user',
);
export const signInLinkQuery = z.object({ code: shortText });
export const singleSignOnQuery = z.object({ next: z.string().optional() });
export const singleSignOnCallbackQuery = z.object({ state: shortText.regex(/^[\w-]+$/) });

export type SignInRequest = z.infer<typeof signInRequest>;

export const signInOptionsSchema = namedObject('SignInOptions', {
  /** The sandbox's users. */
  users: z.array(z.object({ name: z.string(), description: z.string() })),
  singleSignOn: z.boolean(),
});
export type SignInOptions = z.infer<typeof signInOptionsSchema>;

/**
 * Where a waiting `planedeck login` takes its login: `<port>.<key>`. The port is on the user's own machine, and the key
 * is the modulus of an RSA key that only that process can open, so the browser carries nothing that it could use.
 */
export const cliAddress = z
  .string()
  .regex(/^[1-9]\d{3,4}\.[\w-]{342}$/, 'is not what "planedeck login" printed. Copy the whole link');
