'use client';

import { FileInput } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { decodeText } from '@/lib/files/text';
import { checkImportSize } from '@/lib/import/api';
import { plural } from '@/lib/numbers';
import { call } from '../api/client';
import { useReadOnlyDenial } from '../api/denials';
import { useSession } from '../api/queries';
import { useAction } from '../api/use-action';
import { ExportButton } from '../shared/export-button';
import { NamespaceField, useNamespaces } from '../shared/namespace-picker';
import { Page } from '../shared/page';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { DestroyQuestion } from '../ui/destroy-question';
import { Checkbox, Field } from '../ui/field';
import { FileButton } from '../ui/file-button';
import { EmptyState, Loading } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { Results } from './results';
import { NumberedTextarea } from '../ui/numbered-textarea';

export function ImportPage(): ReactNode {
  const isAdmin = useSession().data?.platformAdmin;
  const readOnly = useReadOnlyDenial();
  const known = useNamespaces('list').data;
  const [view] = useUrlState<'namespace'>();
  const [typed, setNamespace] = useState(view.namespace);
  const namespace = (typed ?? (known?.total === 1 ? known.items[0] : undefined) ?? '').trim();
  const [text, setText] = useState('');
  const [copy, setCopy] = useState(false);
  const [isConfirmed, confirm] = useState(false);

  const run = useAction({
    mutationFn(query: { dryRun?: boolean; confirmDestroy?: number }) {
      const body = new Blob([text], { type: 'application/yaml' });
      checkImportSize(body.size);
      return call('POST /imports', {
        query: { ...query, namespace, copy: (copy && namespace !== '') || undefined },
        body,
      });
    },
    onSettled: () => confirm(false),
  });
  const reading = useAction({
    async mutationFn(file: File) {
      checkImportSize(file.size);
      return decodeText(new Uint8Array(await file.arrayBuffer()));
    },
    onMutate: () => run.reset(),
    onSuccess: setText,
  });
  // What was checked is what gets applied, so any edit takes the result away.
  const editing =
    <Value,>(set: (value: Value) => void) =>
    (value: Value) => {
      set(value);
      run.reset();
      reading.reset();
    };

  const reply = run.data;
  const error = reading.error ?? run.error;
  const changes = reply?.items.filter(({ outcome }) => outcome === 'created' || outcome === 'updated').length ?? 0;
  const turned = reply?.dryRun ? reply.turnsToDestroy : 0;
  const apply = reply?.dryRun && (
    <Button
      tone="primary"
      denied={readOnly}
      disabled={changes === 0 || (turned > 0 && !isConfirmed)}
      onClick={() => run.mutate({ confirmDestroy: turned })}
    >
      Apply {plural(changes, 'change')}
    </Button>
  );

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
            if (!run.isPending) reading.mutate(file);
          }}
        >
          <Card title="Import">
            <fieldset disabled={run.isPending} className="grid min-w-0 grid-cols-1 gap-4">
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
                <Button tone="primary" disabled={!text.trim()} onClick={() => run.mutate({ dryRun: true })}>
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
        <Card title="Result" action={apply} flush>
          {turned > 0 && (
            <div className="p-4">
              <DestroyQuestion turned={turned} accepted={isConfirmed} onChange={confirm} />
            </div>
          )}
          {reply && <Results reply={reply} />}
          {run.isPending && <Loading />}
          {!reply && !run.isPending && (
            <EmptyState icon={FileInput} title="Check the file first">
              Nothing is written until you have seen what each object would do.
            </EmptyState>
          )}
        </Card>
      </div>
    </Page>
  );
}
