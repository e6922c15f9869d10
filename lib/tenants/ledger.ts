import { z } from 'zod';
import { AppError } from '../errors';
import type { ConfigMap } from '../kube/core';
import { buildRecord, parseJson, readRecord, recordMeta, unreadableRecord, type StoredRecord } from '../state';
import { memberSubjectSchema } from './api';
import { Tree } from './tree';

/*
 * The whole tree is one record in the state namespace. No tenant can write there, as one might on their own Namespace,
 * and one conditional update orders every change on every replica: no two can make a cycle or spend a share twice.
 */

/** A ConfigMap holds 1 MiB. */
const MAX_BYTES = 1_000_000;

const entrySchema = z.object({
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
});

export type Entry = z.infer<typeof entrySchema>;

const formerSchema = entrySchema.pick({ name: true, uid: true, parent: true });

/** A namespace that was deleted or taken out of the tree on purpose, and may still be there. */
export type Former = z.infer<typeof formerSchema>;

export interface Ledger {
  tree: Tree;
  /** Counts writes, so that a replica can tell when its cache has caught up with one. */
  revision: number;
}

export const LEDGER_FORMAT: StoredRecord<Ledger> = {
  record: 'tenants',
  version: '1',
  schema: z
    .object({
      tenants: z.preprocess(parseJson, z.array(entrySchema)),
      former: z.preprocess(parseJson, z.array(formerSchema)).optional(),
      revision: z.string().optional(),
    })
    .transform(({ tenants, former, revision }) => ({
      tree: new Tree(tenants, former),
      revision: Number(revision) || 0,
    })),
  encode({ tree, revision }) {
    const tenants = `[\n${tree.entries.map((entry) => JSON.stringify(entry)).join(',\n')}\n]\n`;
    const former = JSON.stringify(tree.former);
    if (tenants.length + former.length > MAX_BYTES)
      throw new AppError('TooLarge', 'The record of tenants is at its limit of 1 MB. Delete some that are unused.');
    return { revision: String(revision), tenants, ...(tree.former.length > 0 && { former }) };
  },
};

export const LEDGER_META = recordMeta(LEDGER_FORMAT, 'tenants');

/** Undefined when this release cannot read the record. Nothing is then changed, copied or removed. */
export function readLedger(record: ConfigMap | undefined): Ledger | undefined {
  return record ? readRecord(LEDGER_FORMAT, record) : { tree: new Tree([]), revision: 0 };
}

export const ledgerRecord = (ledger: Ledger): ConfigMap => buildRecord(LEDGER_FORMAT, LEDGER_META.name, ledger);
export const unreadableLedger = (): AppError => unreadableRecord(LEDGER_META);

export const isClosing = ({ uid, busySince }: Entry): boolean => uid !== '' && busySince !== undefined;
