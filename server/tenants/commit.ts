import { randomUUID } from 'node:crypto';
import type { ConfigMap } from '@/lib/kube/core';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { recordsOf, STATE_NAMESPACE, unreadableRecord } from '@/lib/state';
import {
  changesBetween,
  proposedTree,
  readTenantRecord,
  ROOT_RECORD,
  tenantRecord,
  TENANTS_FORMAT,
  type Proposal,
  type TenantRecord,
} from '@/lib/tenants/record';
import { Tree } from '@/lib/tenants/tree';
import type { KubeClient } from '../kube/client';
import { createWithNamespace } from '../kube/create';
import { ignoring, KubeError } from '../kube/errors';
import { mapAtOnce } from '../process/timing';

/*
 * Kubernetes has no write of two objects at once. So each record first gets its part of the change as a proposal, which
 * keeps other writers off it and changes nothing. One write to the first record then commits them all, and the rest is
 * tidying. Whoever finds a proposal that was abandoned can end it either way, by looking at that first record.
 */

const WRITES_AT_ONCE = 16;
/** Calling a change off is always safe, so clocks that disagree cost at most a retry. */
const ABANDONED_AFTER_MS = 10_000;

/** A record as it was read or written. Without `stored` it does not exist. */
export interface Held {
  name: string;
  stored?: ConfigMap;
  content: TenantRecord;
}

export interface Write {
  held: Held;
  tree: Tree;
}

const isEmptyTree = ({ entries, former }: Tree): boolean => entries.length + former.length === 0;

export function heldOf(name: string, stored: ConfigMap | undefined): Held {
  if (!stored) return { name, content: { version: name === ROOT_RECORD ? '1' : '2', tree: new Tree([]) } };
  const content = readTenantRecord(stored);
  if (!content) throw unreadableRecord(stored.metadata);
  return { name, stored, content };
}

export async function readHeld(client: KubeClient, name: string): Promise<Held> {
  return heldOf(name, await client.get(CONFIG_MAPS, { namespace: STATE_NAMESPACE, name }));
}

/** Fails with 409 if the record is no longer as it was read. One that would hold nothing is deleted. */
export async function writeHeld(client: KubeClient, { name, stored }: Held, content: TenantRecord): Promise<Held> {
  if (name !== ROOT_RECORD && isEmptyTree(content.tree) && !content.proposal && !content.committed) {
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

/** Writes every record or none, in version 2. `check` runs once all are proposed, and throws to call the change off. */
export async function commitTogether(
  client: KubeClient,
  [first, ...others]: [Write, ...Write[]],
  check: (proposed: Held[]) => Promise<void>,
): Promise<Held> {
  const change = { id: randomUUID(), decider: first.held.name, at: new Date().toISOString() };
  const propose = ({ held, tree }: Write): Promise<Held> =>
    writeHeld(client, held, { ...held.content, proposal: { ...change, ...changesBetween(held.content.tree, tree) } });

  let decider = await propose(first);
  try {
    // A proposal that is still on its way must land before the change is called off, or it would be left behind.
    const outcomes = await mapAtOnce(WRITES_AT_ONCE, others, (write) => Promise.allSettled([propose(write)]));
    const proposed = outcomes.map(([outcome]) => {
      if (outcome.status === 'rejected') throw outcome.reason;
      return outcome.value;
    });
    await check([decider, ...proposed]);
    const committed = others.length > 0 ? change.id : undefined;
    decider = await writeHeld(client, decider, { version: '2', tree: first.tree, committed });
    // It stands now, and whoever comes next finishes what fails here.
    return committed ? await takeUp(client, decider, proposed).catch(() => decider) : decider;
  } catch (error) {
    await conclude(client, change).catch(() => undefined);
    throw error;
  }
}

async function takeUp(client: KubeClient, decider: Held, proposed: Held[]): Promise<Held> {
  await mapAtOnce(WRITES_AT_ONCE, proposed, (held) =>
    writeHeld(client, held, { version: '2', tree: proposedTree(held.content) }),
  );
  return writeHeld(client, decider, { ...decider.content, committed: undefined });
}

/** Finishes a change if it was committed, and otherwise makes sure that it never is. */
async function conclude(client: KubeClient, { id, decider: name }: Pick<Proposal, 'id' | 'decider'>): Promise<void> {
  const withdraw = (held: Held): Promise<Held> => writeHeld(client, held, { ...held.content, proposal: undefined });
  const decider = await readHeld(client, name);
  if (decider.content.proposal?.id === id) await withdraw(decider);
  const { items } = await client.list(CONFIG_MAPS, recordsOf(TENANTS_FORMAT));
  const proposed = items
    .map((each) => heldOf(each.metadata.name, each))
    .filter(({ content }) => content.proposal?.id === id);
  if (decider.content.committed === id) await takeUp(client, decider, proposed);
  else await mapAtOnce(WRITES_AT_ONCE, proposed, withdraw);
}

/** Resolves to whether the record was part of an unfinished change, which this ends unless it may still be under way. */
export async function settleChange(
  client: KubeClient,
  { name, content: { proposal, committed } }: Held,
): Promise<boolean> {
  if (committed) await conclude(client, { id: committed, decider: name });
  else if (proposal && Math.abs(Date.now() - Date.parse(proposal.at)) > ABANDONED_AFTER_MS)
    await conclude(client, proposal);
  return Boolean(proposal ?? committed);
}

/** Has the change judged again, as after any conflict. */
export const outdated = (): KubeError =>
  new KubeError('service', 409, { reason: 'Conflict', message: 'The tenants were changed meanwhile. Try again.' });
