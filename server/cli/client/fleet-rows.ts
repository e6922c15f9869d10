import { AppError } from '@/lib/errors';
import type { FleetQuery, FleetRow } from '@/lib/fleet/api';
import type { ClientOptions, Connection } from './connection';
import { describeLabels } from './labels';

export const PAGE_SIZE = 500;

export interface ListOptions extends ClientOptions, Pick<FleetQuery, 'sort' | 'snapshotOlderThan'> {
  selector?: string;
  showLabels?: boolean;
  allServers?: boolean;
  /** In seconds. */
  timeout: number;
}

export const STALE = 'Planedeck has lost contact with the cluster, so this list may be out of date.';

/** Every page of one server's list. */
export async function fetchRows(
  { call }: Connection,
  { namespace, sort, snapshotOlderThan, selector: label }: ListOptions,
  signal?: AbortSignal,
): Promise<{ items: FleetRow[]; stale: boolean }> {
  const items: FleetRow[] = [];
  let stale = false;
  let cursor: string | undefined;
  do {
    const query = { namespace, sort, snapshotOlderThan, label, limit: PAGE_SIZE, cursor };
    const page = await call('GET /control-planes', { query }, signal);
    if (page.forbidden)
      throw new AppError(
        'Forbidden',
        `There is no namespace where you may list control planes. Ask an owner of your team's tenant to add you.`,
      );
    stale ||= Boolean(page.stale);
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return { items, stale };
}

export function describeEmpty({ snapshotOlderThan, selector }: ListOptions): string {
  return (snapshotOlderThan ?? selector) === undefined ? 'There are no control planes.' : 'No control plane matches.';
}

/** The heading, and then the cells of each control plane. */
export function cellsOf(items: FleetRow[], { showLabels }: Pick<ListOptions, 'showLabels'>): string[][] {
  const hasFrozen = items.some(({ frozen }) => frozen);
  return [
    [
      'NAMESPACE',
      'NAME',
      'STATUS',
      'CLASS',
      'CREATED',
      'EXPIRES',
      'PROTECTED',
      'LAST SNAPSHOT',
      ...(hasFrozen ? ['FROZEN'] : []),
      ...(showLabels ? ['LABELS'] : []),
    ],
    ...items.map(
      ({
        namespace,
        name,
        status,
        className = '',
        createdAt,
        expiresAt = '',
        protected: isProtected,
        lastSnapshotAt = '',
        expiresIfIdleFor,
        freeze,
        labels,
      }) => [
        namespace,
        name,
        status,
        className,
        createdAt,
        freeze && expiresAt ? 'on hold' : expiresAt.replace('.000', '') + (expiresIfIdleFor ? ' if idle' : ''),
        isProtected ? 'yes' : '',
        lastSnapshotAt.replace(/\.\d+/, ''),
        ...(hasFrozen ? [freeze?.reason ?? ''] : []),
        ...(showLabels ? [describeLabels(labels)] : []),
      ],
    ),
  ];
}
