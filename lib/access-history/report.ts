import { AppError } from '../errors';
import type { AccessGrant, AccessHistoryFilter, Omission } from './api';
import type { Coverage } from './coverage';
import { KEPT_MS, PART_OF, PARTS, readLedgerId, type Entry, type Ledger } from './ledger';
import { describeMoment, earlierOf, isoTime, laterOf } from './words';

/** A leader that is at work has stored everything that is older than this. */
const STORED_WITHIN_MS = 5 * 60_000;

/** Both ends count. An empty `since` lies before every time. */
export interface Period {
  since: string;
  until: string;
}

export function periodOf({ at, since, until, namespace, controlPlane }: AccessHistoryFilter, now: string): Period {
  const invalid = (field: string, message: string): AppError => new AppError('Invalid', message, { field });
  if (controlPlane && !namespace) throw invalid('namespace', 'Name the tenant of the control plane too.');
  if (at && (since || until)) throw invalid('at', 'Give either "at" or a period with "since" and "until", not both.');
  const [first, last] = [at ?? since, at ?? until];
  if (!first && !last) return { since: now, until: now };
  const period = {
    since: first ? isoTime(first) : '',
    until: last ? earlierOf(now, isoTime(last.includes('T') ? last : `${last}T23:59:59.999Z`)) : now,
  };
  if (period.since > now) throw invalid(at ? 'at' : 'since', 'That is in the future. Dates are days in UTC.');
  if (period.since > period.until) throw invalid('until', 'The period ends before it begins.');
  return period;
}

/** What holds across the cluster reaches every tenant, so a filter by tenant keeps it. */
export function isWantedLedger(id: string, { namespace, kind }: AccessHistoryFilter): boolean {
  const { part, tenant } = readLedgerId(id);
  if (kind && (PART_OF[kind] !== part || (kind === 'platform-admin' && tenant))) return false;
  return !namespace || tenant === namespace || (!tenant && part === 'roles');
}

/** The entry as a row, if it matches and may have held in the period. An open one is known to hold until `knownUntil`. */
export function rowOf(
  entry: Entry,
  { kind, subject, controlPlane }: AccessHistoryFilter,
  { since, until }: Period,
  knownUntil: string | undefined,
): AccessGrant | undefined {
  const { began, ended } = entry;
  if ((began.earliest ?? '') > until || (ended?.latest && ended.latest <= since)) return undefined;
  if (kind && entry.kind !== kind) return undefined;
  if (controlPlane && entry.controlPlanes?.includes(controlPlane) === false) return undefined;
  const hasName = (name?: string): boolean => name?.toLowerCase().includes(subject?.toLowerCase() ?? '') ?? false;
  if (subject && !hasName(entry.subject) && !hasName(entry.madeBy)) return undefined;
  const heldUntil = laterOf(began.latest, ended ? ended.earliest : knownUntil);
  const row = { ...entry, source: undefined, uid: undefined };
  return { ...row, certain: began.latest <= until && heldUntil >= since };
}

/** By tenant, and then what holds across the cluster. */
export function ledgerOrder(id: string): string {
  const { part, tenant = '~' } = readLedgerId(id);
  return `${tenant} ${Object.keys(PARTS).indexOf(part)}`;
}

export function entryOrder({ subject, began, subjectKind, through, controlPlanes, level, uid }: Entry): string {
  return [subject, began.latest, subjectKind, through, controlPlanes?.[0], level, uid].join('\n');
}

/** What the recording as a whole may lack in a period. */
export function omissionsOfCoverage(coverage: Coverage | undefined, period: Period, now: string): Omission[] {
  // What holds now is read from the cluster, and needs no recording.
  if (period.since === now) return [];
  if (!coverage)
    return [
      { message: 'Planedeck has no readable record of when it was recording, so any past grant may be missing.' },
    ];
  const start = laterOf(coverage.since, isoTime(Date.parse(now) - KEPT_MS));
  const why = start === coverage.since ? 'when the recording began' : 'a year ago';
  const before = { until: start, message: `Grants that ended before ${start}, ${why}, are missing.` };
  const from = laterOf(coverage.since, coverage.storedUntil);
  const lately = Date.parse(now) - Date.parse(from) > STORED_WITHIN_MS ? [{ from, until: now }] : [];
  const gaps = [...coverage.gaps, ...lately].filter((gap) => gap.from <= period.until && gap.until > period.since);
  return [
    ...(period.since < start ? [before] : []),
    ...gaps.map((gap) => ({
      ...gap,
      message: `Planedeck may not have been recording from ${gap.from} to ${gap.until}. A grant that both began and ended then may be missing.`,
    })),
  ];
}

/** What one ledger may lack in a period. It is undefined if it cannot be read. */
export function omissionsOfLedger(
  id: string,
  ledger: Omit<Ledger, 'entries'> | undefined,
  period: Period,
  now: string,
): Omission[] {
  if (period.since === now) return [];
  const { part, tenant } = readLedgerId(id);
  const what = `The history of ${PARTS[part]} ${tenant ? `in ${tenant}` : 'across the cluster'}`;
  if (!ledger) return [{ tenant, message: `${what} cannot be read. Only those that hold now are listed.` }];
  if (ledger.isOverfull)
    return [{ tenant, message: `${what} is too large to keep. Any that has ended may be missing.` }];
  const { completeFrom: until } = ledger;
  if (!until || until < period.since) return [];
  return [{ tenant, until, message: `${what} is complete only from ${until}. Some that ended earlier are missing.` }];
}

export const STALE_OMISSION: Omission = {
  message: 'Planedeck cannot see the cluster just now, so this is only what it had recorded. Status says why.',
};

export const unreadableOmission = (count: number): Omission => ({
  message: `The downloads and credentials of ${count === 1 ? 'one control plane' : `${count} control planes`} cannot be read, so those are as last recorded.`,
});

const COLUMNS: Record<string, (row: AccessGrant) => string | undefined> = {
  kind: (row) => row.kind,
  'subject kind': (row) => row.subjectKind,
  subject: (row) => row.subject,
  tenant: (row) => row.tenant ?? (row.kind === 'platform-admin' || row.kind === 'binding' ? '(all)' : ''),
  'control planes': (row) => row.controlPlanes?.join(' ') ?? '(all)',
  level: (row) => row.level,
  role: (row) => row.role,
  through: (row) => row.through,
  'inherited from': (row) => row.inheritedFrom,
  'made by': (row) => row.madeBy,
  began: (row) => describeMoment(row.began),
  ended: (row) => row.ended && describeMoment(row.ended),
  expires: (row) => row.expiresAt,
  'held in period': (row) => (row.certain ? 'yes' : 'possibly'),
  'began earliest': (row) => row.began.earliest,
  'began latest': (row) => row.began.latest,
  'ended earliest': (row) => row.ended?.earliest,
  'ended latest': (row) => row.ended?.latest,
};

export const CSV_HEADER = [...Object.keys(COLUMNS), 'note'];
export const csvCellsOf = (row: AccessGrant): string[] => [
  ...Object.values(COLUMNS).map((cell) => cell(row) ?? ''),
  '',
];

/** A file is passed on without its page, so it has to say itself what it covers. */
export function csvNotesOf({ since, until }: Period, omissions: Omission[]): string[][] {
  const when = since === until ? `at ${until}` : `at any time ${since ? `from ${since} to` : 'up to'} ${until}`;
  return [{ message: `These are the grants that held ${when}.` }, ...omissions].map((note: Omission) => {
    const cells: Record<string, string | undefined> = { kind: 'note', tenant: note.tenant, note: note.message };
    return CSV_HEADER.map((column) => cells[column] ?? '');
  });
}
