'use client';

import { CircleCheck, CircleMinus, CirclePlus, CircleX, FileInput, Pencil } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { isAppError } from '@/lib/errors';
import { decodeText } from '@/lib/files/text';
import { checkImportSize, type ImportReply, type ImportResult } from '@/lib/import/api';
import { keyOf } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import type { PlanQuery } from '@/lib/plan/api';
import { call } from '../api/client';
import { useReadOnlyDenial, useSession } from '../api/queries';
import { useAction } from '../api/use-action';
import { ExportButton } from '../shared/export-button';
import { NamespaceField, useNamespaces } from '../shared/namespace-picker';
import { Page } from '../shared/page';
import { Button, FileButton } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Diff } from '../ui/diff';
import { Checkbox, Field } from '../ui/field';
import { NumberedTextarea } from '../ui/numbered-textarea';
import { PagedTable } from '../ui/paged-table';
import { PlanEffects, useAgreement } from '../ui/plan';
import { EmptyState, Loading } from '../ui/states';
import { Badge } from '../ui/status';
import { useUrlState } from '../ui/use-url-state';

export function ImportPage(): ReactNode {
  const isAdmin = useSession().data?.platformAdmin;
  const known = useNamespaces('list').data;
  const [view] = useUrlState<'namespace'>();
  const [typed, setNamespace] = useState(view.namespace);
  const namespace = (typed ?? (known?.total === 1 ? known.items[0] : undefined) ?? '').trim();
  const [text, setText] = useState('');
  const [copy, setCopy] = useState(false);

  function send(query: PlanQuery): Promise<ImportReply> {
    const body = new Blob([text], { type: 'application/yaml' });
    checkImportSize(body.size);
    return call('POST /imports', {
      query: { ...query, namespace, copy: (copy && namespace !== '') || undefined },
      body,
    });
  }
  const checking = useAction({ mutationFn: () => send({ dryRun: true }) });
  const applying = useAction({
    mutationFn: (confirm: string) => send({ confirm }),
    onMutate: () => checking.reset(),
    onError: (error) => isAppError(error, 'PlanChanged') && checking.mutate(),
  });
  function forgetResult(): void {
    checking.reset();
    applying.reset();
  }
  const reading = useAction({
    async mutationFn(file: File) {
      checkImportSize(file.size);
      return decodeText(new Uint8Array(await file.arrayBuffer()));
    },
    onMutate: forgetResult,
    onSuccess: setText,
  });
  // What was checked is what gets applied, so any edit takes the result away.
  const editing =
    <Value,>(set: (value: Value) => void) =>
    (value: Value) => {
      set(value);
      forgetResult();
      reading.reset();
    };

  const reply = checking.data ?? applying.data;
  const isPending = checking.isPending || applying.isPending;
  const error = reading.error ?? checking.error ?? applying.error;
  // A file that could not be read is not in the field, so its line numbers are not the field's.
  const faultLine = !reading.error && isAppError(error) ? error.details.line : undefined;

  return (
    <Page
      title="Import and export"
      description="Import kplane's objects, blueprints and Organisations as YAML or JSON, or a spreadsheet of teams as CSV. Each is checked as it would be in a form."
    >
      <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-2">
        <div
          className="grid grid-cols-1 gap-4"
          onDragOver={(event) => event.dataTransfer.types.includes('Files') && event.preventDefault()}
          onDrop={(event) => {
            const [file] = event.dataTransfer.files;
            if (!file) return;
            event.preventDefault();
            if (!isPending) reading.mutate(file);
          }}
        >
          <Card title="Import">
            <fieldset disabled={isPending} className="grid min-w-0 grid-cols-1 gap-4">
              <NamespaceField
                label="Tenant"
                hint="For the objects that name no namespace, and for the export."
                verb="list"
                value={namespace}
                onChange={editing(setNamespace)}
              />
              {namespace && (
                <Checkbox value={copy} onChange={editing(setCopy)}>
                  Import as a copy into <code>{namespace}</code>, whatever namespace the file names. Copies start empty.
                </Checkbox>
              )}
              <Field
                label="Manifests"
                hint="Paste them, or drop a file here. Up to 10 MB, in documents or Lists of up to 1 MB each."
                error={faultLine ? error?.message : undefined}
              >
                {(control) => (
                  <NumberedTextarea
                    {...control}
                    rows={16}
                    faultLines={
                      faultLine ? [faultLine] : (reply?.items.flatMap((item) => item.error?.line ?? []) ?? [])
                    }
                    value={text}
                    onChange={({ target }) => editing(setText)(target.value)}
                  />
                )}
              </Field>
              <div className="flex flex-wrap justify-between gap-2">
                <FileButton onPick={reading.mutate}>Choose a file</FileButton>
                <Button
                  tone="primary"
                  disabled={!text.trim()}
                  onClick={() => {
                    applying.reset();
                    checking.mutate();
                  }}
                >
                  Check
                </Button>
              </div>
            </fieldset>
            {error && !faultLine && <Callout tone="bad">{error.message}</Callout>}
          </Card>
          <Card title="Export">
            <p className="text-muted">
              An export is YAML without anything that the cluster wrote. It holds settings, and none of the data inside
              a control plane.
            </p>
            <ExportButton key={namespace} of={{ namespace }} disabled={!namespace}>
              Export the tenant
            </ExportButton>
            {isAdmin && <ExportButton of={{}}>Export classes and ClusterBlueprints</ExportButton>}
          </Card>
        </div>
        <Card title="Result" flush>
          {checking.data && <Apply checked={checking.data} onApply={applying.mutate} />}
          {reply && <Results reply={reply} />}
          {isPending && <Loading />}
          {!reply && !isPending && (
            <EmptyState icon={FileInput} title="Check the file first">
              Nothing is written until you have seen what each object would do.
            </EmptyState>
          )}
        </Card>
      </div>
    </Page>
  );
}

const LOOKS = {
  created: { Icon: CirclePlus, colour: 'text-good', words: ['Will be created', 'Created'] },
  updated: { Icon: Pencil, colour: 'text-info', words: ['Will be updated', 'Updated'] },
  unchanged: { Icon: CircleCheck, colour: 'text-muted', words: ['Unchanged', 'Unchanged'] },
  skipped: { Icon: CircleMinus, colour: 'text-muted', words: ['Skipped', 'Skipped'] },
  refused: { Icon: CircleX, colour: 'text-bad', words: ['Refused', 'Refused'] },
} as const;

/** Refusals come first, so that none hides on a later page. */
function Results({ reply: { items, dryRun } }: { reply: ImportReply }): ReactNode {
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
function Apply({ checked: { items, plan }, onApply }: ApplyProps): ReactNode {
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
