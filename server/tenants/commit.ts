import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type { ConfigMap } from '@/lib/kube/core';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { recordsOf, STATE_NAMESPACE, unreadableRecord } from '@/lib/state';
import {
  changesBetween,
  proposedTree,
  readTenantRecord,
  tenantRecord,
  TENANTS_FORMAT,
  type Proposal,
  type TenantRecord,
} from '@/lib/tenants/record';
import { EMPTY_TREE, Tree } from '@/lib/tenants/tree';
import type { KubeClient } from '../kube/client';
import { createWithNamespace } from '../kube/create';
import { ignoring, KubeError } from '../kube/errors';
import { allFinished, mapAtOnce } from '../process/timing';

/*
 * Kubernetes has no write of two objects at once. So each record first gets its part of the change as a proposal, which
 * keeps other writers off it and changes nothing. One write to the first record then commits them all, and the rest is
 * tidying. Whoever finds a proposal that was abandoned can end it either way, by looking at that first record.
 */

const WRITES_AT_ONCE = 16;
/** Calling a change off is always safe, so clocks that disagree cost at most a retry. */
const ABANDONED_AFTER_MS = 10_000;

/** A record as it was read or written. Without `stored` it does not exist. */
export interface ReadRecord {
  name: string;
  stored?: ConfigMap;
  content: TenantRecord;
}

export interface Write {
  held: ReadRecord;
  tree: Tree;
}

const isEmptyTree = ({ entries, former }: Tree): boolean => entries.length + former.length === 0;

export function parsedRecord(name: string, stored: ConfigMap | undefined): ReadRecord {
  if (!stored) return { name, content: { tree: EMPTY_TREE } };
  const content = readTenantRecord(stored);
  if (!content) throw unreadableRecord(stored.metadata);
  return { name, stored, content };
}

export async function readRecordNamed(client: KubeClient, name: string): Promise<ReadRecord> {
  return parsedRecord(name, await client.get(CONFIG_MAPS, { namespace: STATE_NAMESPACE, name }));
}

/** Fails with 409 if the record is no longer as it was read. One that would hold nothing is deleted. */
export async function writeRecord(
  client: KubeClient,
  { name, stored }: ReadRecord,
  content: TenantRecord,
): Promise<ReadRecord> {
  if (isEmptyTree(content.tree) && !content.proposal && !content.committed) {
    if (stored) await client.delete(CONFIG_MAPS, stored.metadata);
    return { name, content };
  }
  const record = tenantRecord(name, content);
  const metadata = {
    ...stored?.metadata,
    annotations: { ...stored?.metadata.annotations, ...record.metadata.annotations },
  };
  const written =
    stored && (await client.update(CONFIG_MAPS, { ...record, metadata: { ...metadata, name } }).catch(ignoring(404)));
  if (stored && !written) throw outdated();
  return { name, content, stored: written ?? (await createWithNamespace(client, CONFIG_MAPS, record)) };
}

/** Writes every record or none. `check` runs once all are proposed, and throws to call the change off. */
export async function commitTogether(
  client: KubeClient,
  [first, ...others]: [Write, ...Write[]],
  check: (proposed: ReadRecord[]) => Promise<void>,
): Promise<ReadRecord> {
  const change = { id: randomUUID(), decider: first.held.name, at: new Date().toISOString() };
  const propose = ({ held, tree }: Write): Promise<ReadRecord> =>
    writeRecord(client, held, { ...held.content, proposal: { ...change, ...changesBetween(held.content.tree, tree) } });

  let decider = await propose(first);
  try {
    // A proposal that is still on its way must land before the change is called off, or it would be left behind.
    const limit = pLimit(WRITES_AT_ONCE);
    const proposed = await allFinished(others.map((write) => limit(propose, write)));
    await check([decider, ...proposed]);
    const committed = others.length > 0 ? change.id : undefined;
    decider = await writeRecord(client, decider, { tree: first.tree, committed });
    // It stands now, and whoever comes next finishes what fails here.
    return committed ? await takeUp(client, decider, proposed).catch(() => decider) : decider;
  } catch (error) {
    await conclude(client, change).catch(() => undefined);
    throw error;
  }
}

async function takeUp(client: KubeClient, decider: ReadRecord, proposed: ReadRecord[]): Promise<ReadRecord> {
  await mapAtOnce(WRITES_AT_ONCE, proposed, (held) => writeRecord(client, held, { tree: proposedTree(held.content) }));
  return writeRecord(client, decider, { ...decider.content, committed: undefined });
}

/** Finishes a change if it was committed, and otherwise makes sure that it never is. */
async function conclude(client: KubeClient, { id, decider: name }: Pick<Proposal, 'id' | 'decider'>): Promise<void> {
  const withdraw = (held: ReadRecord): Promise<ReadRecord> =>
    writeRecord(client, held, { ...held.content, proposal: undefined });
  const decider = await readRecordNamed(client, name);
  if (decider.content.proposal?.id === id) await withdraw(decider);
  const { items } = await client.list(CONFIG_MAPS, recordsOf(TENANTS_FORMAT));
  const proposed = items
    .map((each) => parsedRecord(each.metadata.name, each))
    .filter(({ content }) => content.proposal?.id === id);
  if (decider.content.committed === id) await takeUp(client, decider, proposed);
  else await mapAtOnce(WRITES_AT_ONCE, proposed, withdraw);
}

/** Resolves to whether the record was part of an unfinished change, which this ends unless it may still be under way. */
export async function settleChange(
  client: KubeClient,
  { name, content: { proposal, committed } }: ReadRecord,
): Promise<boolean> {
  if (committed) await conclude(client, { id: committed, decider: name });
  else if (proposal && Math.abs(Date.now() - Date.parse(proposal.at)) > ABANDONED_AFTER_MS)
    await conclude(client, proposal);
  return Boolean(proposal ?? committed);
}

/** Has the change judged again, as after any conflict. */
export const outdated = (): KubeError =>
  new KubeError('service', 409, { reason: 'Conflict', message: 'The tenants were changed meanwhile. Try again.' });
