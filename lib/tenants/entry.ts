import { z } from 'zod';
import { detailsSchema, memberSubjectSchema } from './api';

export const entrySchema = z.object({
  name: z.string(),
  /** Of the namespace, so that another of the same name is no part of the tree. Empty until it has been created. */
  uid: z.string(),
  parent: z.string().optional(),
  /** Control planes, in it and all its projects. Unset is no limit. */
  quota: z.number().int().min(0).optional(),
  /** Planedeck did not make the namespace, and so never deletes it with its own identity. */
  adopted: z.boolean().optional(),
  /** When its creation (without a uid) or its deletion (with one) began. */
  busySince: z.string().optional(),
  /** The first owner, until their binding has been made. */
  owner: memberSubjectSchema.optional(),
  /** No namespace has its name. Its share is free meanwhile, and its place is kept for a restore. */
  goneSince: z.string().optional(),
  details: detailsSchema.optional(),
  /** An Organisation object made it or took it over, and so may have it again without asking. */
  declared: z.literal(true).optional(),
});

export type Entry = z.infer<typeof entrySchema>;

export const formerSchema = entrySchema.pick({ name: true, uid: true, parent: true });

/** A namespace that was deleted or taken out of the tree on purpose, and may still be there. */
export type Former = z.infer<typeof formerSchema>;

export const isClosing = ({ uid, busySince }: Entry): boolean => uid !== '' && busySince !== undefined;

/** An Organisation has reserved its name and its share, and its namespace has not been recorded yet. */
export const awaitsNamespace = ({ uid, declared }: Entry): boolean => uid === '' && declared === true;
