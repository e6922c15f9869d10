import { z } from 'zod';
import { namedObject } from '../named-object';
import { COLOURS } from './link';

const colourSchema = z.enum(COLOURS);

export const namedClusterSchema = namedObject('NamedCluster', {
  name: z.string(),
  colour: colourSchema,
  /** Each has the colour that it gets unless it has chosen one. */
  links: z.array(z.object({ name: z.string(), origin: z.string(), colour: colourSchema })),
});
export type NamedCluster = z.infer<typeof namedClusterSchema>;

export const linkReplySchema = namedObject('LinkReply', {
  version: z.number(),
  /** The page that asks is this Planedeck's own, or that of a linked one. Any other is told nothing more. */
  isLinked: z.boolean(),
  name: z.string().optional(),
  colour: colourSchema.optional(),
  /** If not, the browser does not send the login's cookie. */
  isSameSite: z.boolean().optional(),
  /** A digest of the OIDC issuer and client ID. Two Planedecks with the same one accept each other's ID tokens. */
  client: z.string().optional(),
});
export type LinkReply = z.infer<typeof linkReplySchema>;
