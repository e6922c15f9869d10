'use client';

import { FileInput } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { isAppError } from '@/lib/errors';
import { decodeText } from '@/lib/files/text';
import { checkImportSize, type ImportReply } from '@/lib/import/api';
import type { PlanQuery } from '@/lib/plan/api';
import { call } from '../api/client';
import { useSession } from '../api/queries';
import { useAction } from '../api/use-action';
import { ExportButton } from '../shared/export-button';
import { NamespaceField, useNamespaces } from '../shared/namespace-picker';
import { Page } from '../shared/page';
import { Button, FileButton } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Checkbox, Field } from '../ui/field';
import { EmptyState, Loading } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { Apply, Results } from './results';
import { NumberedTextarea } from '../ui/numbered-textarea';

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

  return (
    <Page
      title="Import and export"
      description="kplane's objects, blueprints and Organisations as YAML or JSON, or a spreadsheet of teams as CSV. They pass the same guards as the forms."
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
              >
                {(control) => (
                  <NumberedTextarea
                    {...control}
                    rows={16}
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
            {error && <Callout tone="bad">{error.message}</Callout>}
          </Card>
          <Card title="Export">
            <p className="text-muted">
              YAML without anything that the cluster wrote. It holds settings, and none of the data inside a control
              plane.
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
