import { z } from 'zod';
import { parseJson, type StoredRecord } from '../state';
import { LEVELS } from './levels';

const grantSchema = z.object({
  id: z.string(),
  /** SHA-256 of the token, which is random and so needs no salt. */
  hash: z.string(),
  /** By UID, so that neither a move nor a new control plane of the same name keeps it. */
  controlPlane: z.object({ namespace: z.string().optional(), name: z.string(), uid: z.string() }),
  level: z.enum(LEVELS),
  name: z.string().optional(),
  /** Who made it, as the API server knew them then. A personal token's right is reviewed for this user. */
  user: z.object({
    username: z.string(),
    groups: z.array(z.string()),
    uid: z.string().optional(),
    extra: z.record(z.string(), z.array(z.string())).optional(),
  }),
  /** The run of the pipeline that made it. */
  run: z.string().optional(),
  createdAt: z.iso.datetime(),
  expiresAt: z.iso.datetime(),
});

/** What one token of the proxy allows. */
export type Grant = z.infer<typeof grantSchema> & {
  /** It stands for the token of the control plane's own controllers, and is never stored. */
  isControllers?: true;
};

/** In a Secret, since an identity's `extra` can hold a cloud's assertion about the user. */
export const GRANT_FORMAT: StoredRecord<Grant> = {
  record: 'access',
  version: '1',
  isSecret: true,
  schema: z
    .object({ grant: z.preprocess((text: string) => parseJson(decodeURIComponent(atob(text))), grantSchema) })
    .transform(({ grant }) => grant),
  encode: (grant) => ({ grant: btoa(encodeURIComponent(JSON.stringify(grant))) }),
};

export const isExpired = ({ expiresAt }: Grant, now: number): boolean => Date.parse(expiresAt) <= now;

/** Who acts with it, as the log and the activity name them. */
export const holderOf = ({ name, user }: Grant): string => (name ? `token:${name}` : user.username);
