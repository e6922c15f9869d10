import { CircleCheck, CircleMinus, CirclePlus, CircleX, Pencil } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { ImportReply, ImportResult } from '@/lib/import/api';
import { keyOf } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import { useReadOnlyDenial } from '../api/queries';
import { Button } from '../ui/button';
import { Diff } from '../ui/diff';
import { PagedTable } from '../ui/paged-table';
import { PlanEffects, useAgreement } from '../ui/plan';
import { Badge } from '../ui/status';

const LOOKS = {
  created: { Icon: CirclePlus, colour: 'text-good', words: ['Will be created', 'Created'] },
  updated: { Icon: Pencil, colour: 'text-info', words: ['Will be updated', 'Updated'] },
  unchanged: { Icon: CircleCheck, colour: 'text-muted', words: ['Unchanged', 'Unchanged'] },
  skipped: { Icon: CircleMinus, colour: 'text-muted', words: ['Skipped', 'Skipped'] },
  refused: { Icon: CircleX, colour: 'text-bad', words: ['Refused', 'Refused'] },
} as const;

/** Refusals come first, so that none hides on a later page. */
export function Results({ reply: { items, dryRun } }: { reply: ImportReply }): ReactNode {
  const rows = items
    .map((item, index) => ({ item, index }))
    .sort((a, b) => Number(!a.item.error) - Number(!b.item.error));
  return (
    <PagedTable
      rows={rows}
      keyOf={({ index }) => String(index)}
      empty="There is no object in this file"
      columns={[{ title: plural(items.length, 'object'), cell: ({ item }) => <Result item={item} dryRun={dryRun} /> }]}
    />
  );
}

function Result({ item, dryRun }: { item: ImportResult; dryRun: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { line, kind, outcome, notes, diff, error } = item;
  const { words, ...look } = LOOKS[outcome];
  return (
    <div className="grid grid-cols-1 gap-1 py-1 wrap-anywhere">
      <div className="flex flex-wrap items-baseline gap-x-3">
        <Badge {...look} word={words[dryRun ? 0 : 1]} />
        <span>
          <span className="text-muted">{kind}</span> <code>{keyOf(item)}</code>
        </span>
        <span className="ml-auto text-xs text-muted">line {line}</span>
      </div>
      {error && (
        <p className="text-bad">
          Line {error.line}: {error.message}
        </p>
      )}
      {notes.map((note) => (
        <p key={note} className="text-muted">
          {note}
        </p>
      ))}
      {diff && (
        <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
          <summary className="cursor-pointer text-muted">What is written</summary>
          {isOpen && <Diff label={`Changes to ${keyOf(item)}`} lines={diff} />}
        </details>
      )}
    </div>
  );
}

interface ApplyProps {
  checked: ImportReply;
  onApply(confirmation: string): void;
}

/** The plan of a file that has been checked, and the button that confirms it. */
export function Apply({ checked: { items, plan }, onApply }: ApplyProps): ReactNode {
  const readOnly = useReadOnlyDenial();
  const { isAgreed, field } = useAgreement(plan);
  const changes = items.filter(({ outcome }) => outcome === 'created' || outcome === 'updated').length;
  return (
    <div className="grid grid-cols-1 gap-4 border-b p-4">
      {changes > 0 && <PlanEffects plan={plan} />}
      {field}
      <div className="flex justify-end">
        <Button
          tone={field ? 'danger' : 'primary'}
          denied={readOnly}
          disabled={changes === 0 || !isAgreed}
          onClick={() => onApply(plan.confirmation)}
        >
          Apply {plural(changes, 'change')}
        </Button>
      </div>
    </div>
  );
}
