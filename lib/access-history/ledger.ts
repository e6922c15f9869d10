import { z } from 'zod';
import { jsonBytes } from '../fit';
import { compareText } from '../kube/object';
import { grantFactsSchema, grantTimes } from './api';
import { hasUnknownMaker, identityOf, type GrantFacts, type Held } from './held';
import { earlierOf, exactly, isoTime, laterOf, type GrantKind, type Moment } from './words';

export const KEPT_MS = 366 * 86_400_000;
/** A download or a credential reaches its record a while after the act. A rotation takes the longest. */
const TRACE_DELAY_MS = 60_000;

/** Each tenant has one ledger for each of these, so that churn in one pushes nothing out of another. */
export const PARTS = {
  roles: 'roles and bindings',
  named: 'named tokens',
  personal: 'personal tokens',
  downloads: 'shared kubeconfigs',
  credentials: 'credentials made inside',
};
export type Part = keyof typeof PARTS;

export const PART_OF: Record<GrantKind, Part> = {
  'platform-admin': 'roles',
  role: 'roles',
  binding: 'roles',
  'named-token': 'named',
  'personal-token': 'personal',
  'shared-kubeconfig': 'downloads',
  credential: 'credentials',
};

/** Such as `roles.acme`, or `roles` for what holds across the cluster. */
export const ledgerIdOf = ({ kind, tenant }: GrantFacts): string => PART_OF[kind] + (tenant ? `.${tenant}` : '');

export function readLedgerId(id: string): { part: Part; tenant?: string } {
  const [part, tenant] = id.split('.');
  return { part: part as Part, tenant };
}

export const entriesSchema = z.array(
  z.object({ ...grantFactsSchema.shape, ...grantTimes, source: z.string(), uid: z.string().optional() }),
);
export type Entry = z.infer<typeof entriesSchema>[number];

export interface Ledger {
  entries: Entry[];
  /** Grants that ended up to this time may be missing. */
  completeFrom?: string;
  /** Even the grants that still hold did not all fit. */
  isOverfull?: boolean;
}

/** Something was seen at `at`. It happened no earlier than `after`, if that is known. */
export interface Sight {
  at: string;
  after?: string;
}

export type Change = Sight &
  (
    | { type: 'began'; grant: Held }
    /** With `isUnlisted` its list may have dropped it for room, so it need not have ended. */
    | { type: 'ended'; grant: Held; isUnlisted?: boolean }
    /** All that holds. It says nothing of `unreadable` sources, and `partial` ones may have dropped grants. */
    | { type: 'all'; grants: Held[]; unreadable: Set<string>; partial: Set<string>; followsLoss?: boolean }
  );

function beginning(grant: Held, { at, after }: Sight): Entry['began'] {
  const { notBefore, madeAt, lastMadeAt } = grant;
  if (madeAt) return exactly(madeAt);
  if (lastMadeAt) {
    const isFirst = after === at && Date.parse(at) - Date.parse(lastMadeAt) < TRACE_DELAY_MS && !hasUnknownMaker(grant);
    return isFirst ? exactly(lastMadeAt) : { latest: lastMadeAt };
  }
  const earliest = laterOf(after, notBefore);
  return { earliest: earliest && earlierOf(earliest, at), latest: at };
}

function ending(entry: Entry, { at, after }: Sight, isUnlisted = false): Moment {
  const isTrace = entry.kind === 'shared-kubeconfig' || entry.kind === 'credential';
  const lastKnown = after && isTrace ? isoTime(Date.parse(after) - TRACE_DELAY_MS) : after;
  const earliest = laterOf(entry.began.latest, lastKnown);
  const noticed = isUnlisted || hasUnknownMaker(entry) ? undefined : laterOf(at, entry.began.latest);
  const latest = noticed ? earlierOf(noticed, entry.expiresAt) : entry.expiresAt;
  return { earliest: earlierOf(earliest, latest), latest };
}

/** A grant that has run out stays open until its object goes. `lastKnown` is when it was last known to be there. */
export function withExpiry(entry: Entry, now: string, lastKnown: string | undefined): Entry {
  if (entry.ended || !entry.expiresAt || entry.expiresAt > now) return entry;
  return { ...entry, ended: ending(entry, { at: now, after: lastKnown }) };
}

/** Without a stored ledger, nothing says that a grant was not there before. */
export function withChanges(stored: Ledger | undefined, changes: Change[]): Ledger {
  const ledger = { ...stored, entries: [...(stored?.entries ?? [])] };
  const open = new Map(ledger.entries.flatMap((entry, index) => (entry.ended ? [] : [[identityOf(entry), index]])));

  function begin(grant: Held, sight: Sight): void {
    const identity = identityOf(grant);
    if (open.has(identity)) return;
    const entry = { ...grant, notBefore: undefined, madeAt: undefined, lastMadeAt: undefined };
    open.set(identity, ledger.entries.push({ ...entry, began: beginning(grant, sight) }) - 1);
  }
  function end(identity: string, sight: Sight, isUnlisted?: boolean): void {
    const index = open.get(identity) ?? -1;
    const entry = ledger.entries[index];
    if (entry) ledger.entries[index] = { ...entry, ended: ending(entry, sight, isUnlisted) };
    open.delete(identity);
  }

  for (const change of changes) {
    if (change.type === 'began') begin(change.grant, change);
    else if (change.type === 'ended') end(identityOf(change.grant), change, change.isUnlisted);
    else {
      const held = new Set(change.grants.map(identityOf));
      for (const [identity, index] of open) {
        const { source = '' } = ledger.entries[index] ?? {};
        if (!held.has(identity) && !change.unreadable.has(source)) end(identity, change, change.partial.has(source));
      }
      const sight = stored && !ledger.isOverfull ? change : { at: change.at };
      for (const grant of change.grants) begin(grant, sight);
      if (change.followsLoss || ledger.isOverfull) ledger.completeFrom = laterOf(change.at, ledger.completeFrom);
      ledger.isOverfull = undefined;
    }
  }
  return ledger;
}

/** A ledger's entries with what held at `all.at` laid over them. The ledger may have been written since that time. */
export function entriesWith(stored: Ledger | undefined, all: Change): Entry[] {
  const known = stored?.entries ?? [];
  const endedSince = new Set(known.filter(({ ended }) => (ended?.latest ?? '') > all.at).map(identityOf));
  const { entries } = withChanges(stored, [all]);
  return entries.filter((entry, index) => index < known.length || !endedSince.has(identityOf(entry)));
}

const lastTimeOf = ({ began, ended }: Entry): string => ended?.latest ?? ended?.earliest ?? began.latest;

/** Drops what ended over a year ago. For room it then drops what ended first, and last of all the newest that hold. */
export function fitted(ledger: Ledger, maxBytes: number, now: number): Ledger {
  const cutoff = isoTime(now - KEPT_MS);
  const recent = ledger.entries.filter((entry) => !entry.ended || lastTimeOf(entry) > cutoff);
  let { completeFrom, isOverfull } = ledger;
  let excess = jsonBytes(recent) - maxBytes;
  const dropped = new Set<Entry>();
  const ended = recent.filter((each) => each.ended).sort((a, b) => compareText(lastTimeOf(a), lastTimeOf(b)));
  for (const entry of [...ended, ...recent.filter((each) => !each.ended).reverse()]) {
    if (excess <= 0) break;
    excess -= jsonBytes(entry) + 1;
    dropped.add(entry);
    if (entry.ended) completeFrom = laterOf(completeFrom, lastTimeOf(entry));
    else isOverfull = true;
  }
  return {
    entries: recent.filter((entry) => !dropped.has(entry)),
    completeFrom: completeFrom && completeFrom > cutoff ? completeFrom : undefined,
    isOverfull,
  };
}
