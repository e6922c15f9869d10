import { setImmediate } from 'node:timers/promises';
import type { AccessGrant, AccessHistoryFilter, Omission } from '@/lib/access-history/api';
import { COVERAGE_FORMAT, type Coverage } from '@/lib/access-history/coverage';
import { entriesWith, withExpiry } from '@/lib/access-history/ledger';
import {
  entryOrder,
  isWantedLedger,
  ledgerOrder,
  omissionsOfCoverage,
  omissionsOfLedger,
  periodOf,
  rowOf,
  STALE_OMISSION,
  unreadableOmission,
  type Period,
} from '@/lib/access-history/report';
import { isoTime } from '@/lib/access-history/words';
import { compareText } from '@/lib/kube/object';
import type { Grants } from '../access/grants';
import type { UsageLog } from '../access/usage-log';
import type { Manager } from '../cluster/manager';
import type { RbacWatch } from '../cluster/rbac-watch';
import { Records } from '../cluster/records';
import { cannotCheck } from '../cluster/watches';
import { Ledgers } from './ledgers';
import { allOf, GrantRecorder } from './recorder';
import { GrantSources } from './sources';

/** A row's place in the order of every report. */
export type Position = [ledger: string, entry: string];

export interface Report {
  period: Period;
  recordedSince: string | undefined;
  /** Reading rows can find a damaged ledger, so ask for these afterwards. */
  omissions(): Omission[];
  /** One ledger's at a time, each read only when it is asked for. */
  rows(after?: Position): AsyncGenerator<{ row: AccessGrant; position: Position }[]>;
}

/** Who has had access to what. It is unfiltered, and so only for platform admins. */
export class AccessHistory {
  private readonly sources: GrantSources;
  private readonly ledgers: Ledgers;
  private readonly coverage: Records<Coverage>;

  constructor(manager: Manager, rbac: RbacWatch, tokens: Grants, usage: UsageLog) {
    const sources = (this.sources = new GrantSources(manager, rbac, tokens, usage));
    const ledgers = (this.ledgers = new Ledgers(manager));
    const coverage = (this.coverage = new Records(manager.service, COVERAGE_FORMAT));
    manager.lead((term) => new GrantRecorder({ watches: manager.watches, sources, ledgers, coverage }, term));
  }

  /** What holds now is laid over the ledgers, so the answer is up to date before the leader has written, or without one. */
  async report(filter: AccessHistoryFilter): Promise<Report> {
    const { sources, ledgers } = this;
    const coverage = (await this.coverage.fetch(''))?.content;
    const now = isoTime(Date.now());
    const period = periodOf(filter, now);
    if (!ledgers.isCurrent) throw cannotCheck();
    const holdings = sources.areCurrent ? sources.current() : undefined;
    const knownUntil = holdings ? now : coverage?.storedUntil;
    const ids = [...new Set([...ledgers.ids(), ...(holdings?.byLedger.keys() ?? [])])]
      .filter((id) => isWantedLedger(id, filter))
      .map((id) => ({ id, order: ledgerOrder(id) }))
      .sort((a, b) => compareText(a.order, b.order));
    const unreadablePaths = new Set([...(holdings?.unreadable ?? [])].map((source) => source.split(':')[1])).size;

    return {
      period,
      recordedSince: coverage?.since,
      omissions: () => [
        ...(holdings ? [] : [STALE_OMISSION]),
        ...(unreadablePaths > 0 ? [unreadableOmission(unreadablePaths)] : []),
        ...omissionsOfCoverage(coverage, period, now),
        ...ids.flatMap(({ id }) => omissionsOfLedger(id, ledgers.summaryOf(id), period, now)),
      ],
      async *rows([afterLedger, afterEntry] = ['', '']) {
        for (const { id, order } of ids.filter((each) => each.order >= afterLedger)) {
          const stored = await ledgers.read(id);
          const all = holdings && allOf(id, holdings, { at: now, after: coverage?.storedUntil });
          yield (all ? entriesWith(stored, all) : (stored?.entries ?? []))
            .flatMap((entry) => {
              const row = rowOf(withExpiry(entry, now, knownUntil), filter, period, knownUntil);
              return row ? { row, position: [order, entryOrder(entry)] as Position } : [];
            })
            .filter(({ position }) => order > afterLedger || position[1] > afterEntry)
            .sort((a, b) => compareText(a.position[1], b.position[1]));
          await setImmediate();
        }
      },
    };
  }
}
