import { JSONStringify } from 'json-with-bigint';
import { z } from 'zod';
import { AppError } from '../errors';
import type { Resource } from '../kube/resources';
import { MAX_ROWS, type ObjectTable } from './api';
import { concernsSecret, HIDDEN } from './redact';
import { isEventType } from './types';

const MAX_COLUMNS = 32;
const MAX_CELL_LENGTH = 500;

const listMeta = z.object({ continue: z.string().optional(), remainingItemCount: z.number().optional() }).optional();
const object = z.looseObject({
  metadata: z.object({ name: z.string(), namespace: z.string().optional(), creationTimestamp: z.string().nullish() }),
});

const answer = z.union([
  z.object({
    kind: z.literal('Table'),
    metadata: listMeta,
    columnDefinitions: z
      .array(z.object({ name: z.string(), description: z.string().optional(), priority: z.number().optional() }))
      .nullish(),
    rows: z.array(z.object({ cells: z.array(z.unknown()), object: object.nullish() })).nullish(),
  }),
  // From an extension API server that cannot print tables.
  z.object({ metadata: listMeta, items: z.array(object).nullable() }).transform(({ metadata, items }) => ({
    metadata,
    columnDefinitions: ['Name', 'Created'].map((name) => ({ name, description: '', priority: 0 })),
    rows: items?.map((item) => ({ cells: [item.metadata.name, item.metadata.creationTimestamp], object: item })),
  })),
]);

/** A page in the server's own columns. Of the object beside each row only the name is kept: it may be a Secret's. */
export function readTable(type: Pick<Resource, 'group' | 'plural'>, document: unknown): ObjectTable {
  const table = answer.safeParse(document).data;
  if (!table) throw new AppError('Unavailable', `The control plane's answer is not a list of ${type.plural}.`);
  const columns = (table.columnDefinitions ?? []).slice(0, MAX_COLUMNS);
  const rows = table.rows ?? [];
  const nextCursor = table.metadata?.continue || null;
  const remaining = nextCursor ? table.metadata?.remainingItemCount : 0;

  return {
    columns: columns.map(({ name, description, priority = 0 }) => ({
      name: textOf(name),
      description: textOf(description),
      wide: priority > 0,
    })),
    items: rows.slice(0, MAX_ROWS).map((row) => {
      const hides = isEventType(type) && concernsSecret(row.object ?? undefined);
      return {
        namespace: row.object?.metadata.namespace,
        name: row.object?.metadata.name ?? textOf(row.cells[0]),
        cells: columns.map(({ name }, index) => (hides && name === 'Message' ? HIDDEN : textOf(row.cells[index]))),
      };
    }),
    nextCursor,
    remaining: remaining === undefined ? null : remaining + Math.max(0, rows.length - MAX_ROWS),
  };
}

function textOf(cell: unknown): string {
  const text = typeof cell === 'string' ? cell : cell === undefined || cell === null ? '' : JSONStringify(cell);
  return text.length > MAX_CELL_LENGTH ? `${text.slice(0, MAX_CELL_LENGTH)}…` : text;
}
