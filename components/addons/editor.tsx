'use client';

import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import type { AddonChange, AddonDetail } from '@/lib/addons/api';
import { checkAddonSize } from '@/lib/addons/limits';
import { describeChange, selectorFrom } from '@/lib/addons/summary';
import { AppError } from '@/lib/errors';
import { decodeText } from '@/lib/files/text';
import { byteLength } from '@/lib/fit';
import { labelFault } from '@/lib/kube/dns';
import { selectorToText, type LabelSelector } from '@/lib/kube/labels';
import { toYaml } from '@/lib/kube/manifest';
import { typeMeta } from '@/lib/kube/resources';
import { addonPage, NO_NAMESPACE } from '@/lib/paths';
import { ADDONS } from '@/lib/schemas/kinds';
import { call, useCall } from '../api/client';
import { ON_DEMAND, useWriteDenial } from '../api/queries';
import { useAction } from '../api/use-action';
import { write, type Write } from '../api/use-change';
import { Page } from '../shared/page';
import { FileButton } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';
import { Field, SelectField, TextField } from '../ui/field';
import { binder, check, rebased } from '../ui/form';
import { NumberedTextarea } from '../ui/numbered-textarea';
import { Loaded, Loading } from '../ui/states';
import { useRouteRef } from '../ui/use-url-state';
import { Yaml } from '../ui/yaml';

/** Larger manifests are not repeated as an object for Git, which would be slow to draw. */
const SHOWN_CHARACTERS = 100_000;

const REACHES: [string, string][] = [
  ['class', 'Only those whose class names it'],
  ['labels', 'Also those with certain labels'],
  ['all', 'Every control plane'],
];

interface Form {
  name: string;
  reach: string;
  selector: string;
  manifests: string;
}

type Current = Pick<AddonDetail, 'name' | 'selector' | 'version' | 'managedBy'> & { manifests: string };

export function AddonEditorPage(): ReactNode {
  const { name } = useRouteRef();
  const isNew = name === NO_NAMESPACE;
  const input = isNew ? null : { params: { name } };
  const detail = useCall('GET /addons/{name}', input, { gcTime: 0 });
  const source = useCall('GET /addons/{name}/manifests', input, ON_DEMAND);
  const trail = [{ name: 'Add-ons', href: '/addons' }, ...(isNew ? [] : [{ name, href: addonPage(name) }])];
  return (
    <Page trail={trail} title={isNew ? 'New add-on' : `Edit ${name}`}>
      {isNew ? (
        <Editor />
      ) : (
        <Loaded query={detail}>
          {(addon) =>
            source.isPending ? (
              <Loading />
            ) : (
              <>
                {source.error && (
                  <Callout tone="warn" title="Its manifests cannot be shown, but you can replace them">
                    {source.error.message}
                  </Callout>
                )}
                <Editor current={{ ...addon, manifests: '', ...source.data }} />
              </>
            )
          }
        </Loaded>
      )}
    </Page>
  );
}

function formFor({ name = '', selector, manifests = '' }: Partial<Current> = {}): Form {
  const labels = selectorToText(selector);
  return { name, manifests, selector: labels, reach: labels ? 'labels' : selector ? 'all' : 'class' };
}

function selectorOf({ reach, selector }: Form): LabelSelector | null {
  if (reach !== 'labels') return reach === 'all' ? {} : null;
  const parsed = selectorFrom(selector);
  if (parsed.matchExpressions) return parsed;
  throw new AppError('Invalid', 'Enter labels, such as env=prod.', { field: 'selector' });
}

/** An edit sends only what was changed, so that manifests which are kept in ConfigMaps stay there. */
function requestFrom(form: Form, base: Current | undefined): Write<AddonChange> {
  const { name, manifests } = form;
  const fault = name && labelFault(name);
  if (fault) throw new AppError('Invalid', `It ${fault}.`, { field: 'name' });
  checkAddonSize(byteLength(manifests));
  const selector = selectorOf(form);
  if (!base) return write('POST /addons', { body: { name, manifests, selector } });
  const was = formFor(base);
  return write('PUT /addons/{name}', {
    params: { name },
    body: {
      version: base.version,
      ...(manifests !== was.manifests && { manifests }),
      ...((form.reach !== was.reach || form.selector !== was.selector) && { selector }),
    },
  });
}

function Editor({ current }: { current?: Current }): ReactNode {
  const router = useRouter();
  const denied = useWriteDenial();
  // `base` stays as it was when the form opened, so that someone else's edit is a conflict and not overwritten.
  const [base, setBase] = useState(current);
  const [form, setForm] = useState(formFor(current));
  const edit = (changes: Partial<Form>): void => setForm((latest) => ({ ...latest, ...changes }));
  const reading = useAction({
    async mutationFn(file: File) {
      checkAddonSize(file.size);
      return decodeText(new Uint8Array(await file.arrayBuffer()));
    },
    onSuccess: (manifests) => edit({ manifests }),
  });
  const reloading = useAction({
    async mutationFn(name: string) {
      const [addon, source] = await Promise.all([
        call('GET /addons/{name}', { params: { name } }),
        call('GET /addons/{name}/manifests', { params: { name } }),
      ]);
      return { ...addon, ...source };
    },
    onSuccess(latest) {
      setForm(rebased(formFor(base), form, formFor(latest)));
      setBase(latest);
    },
  });

  const name = form.name.trim();
  const request = check(() => requestFrom({ ...form, name }, base));
  const bind = binder(form, edit, request.error);
  const isComplete = name !== '' && request.value !== undefined && (base !== undefined || form.manifests.trim() !== '');
  const review = (
    <ChangeDialog
      title={`${base ? 'Change' : 'Create'} ${name}`}
      verb="Roll out"
      change={request.value}
      onReload={base && (() => reloading.mutate(name))}
      onDone={() => router.push(addonPage(name))}
      below={(change) => change && <ForGit form={{ ...form, name }} />}
    >
      {(change) =>
        change && (
          <div className="grid gap-1.5 wrap-anywhere">
            {describeChange(change).map((sentence) => (
              <p key={sentence}>{sentence}</p>
            ))}
          </div>
        )
      }
    </ChangeDialog>
  );

  return (
    <div
      onDragOver={(event) => event.dataTransfer.types.includes('Files') && event.preventDefault()}
      onDrop={(event) => {
        const [file] = event.dataTransfer.files;
        if (!file) return;
        event.preventDefault();
        reading.mutate(file);
      }}
    >
      <Card>
        {base?.managedBy && (
          <Callout tone="warn">
            {base.managedBy} applies this add-on from Git, and will undo a change made here.
          </Callout>
        )}
        <div className="grid grid-cols-1 gap-4 lg:grid-cols-3">
          {!base && (
            <TextField label="Name" hint="What a class calls it." placeholder="platform-crds" {...bind('name')} />
          )}
          <SelectField label="Control planes that get it" options={REACHES} {...bind('reach')} />
          {form.reach === 'labels' && (
            <TextField label="Selector" hint="As kubectl takes it." placeholder="env=prod" {...bind('selector')} />
          )}
        </div>
        <Field
          label="Manifests"
          hint="Rendered YAML or JSON, up to 8 MB. Paste it, or drop a file here. Every tenant who gets the add-on can read it."
          error={bind('manifests').error ?? (reading.error ?? reloading.error)?.message}
        >
          {(control) => (
            <NumberedTextarea
              {...control}
              rows={26}
              value={form.manifests}
              onChange={({ target }) => {
                reading.reset();
                edit({ manifests: target.value });
              }}
            />
          )}
        </Field>
        <div className="flex flex-wrap justify-between gap-2">
          <FileButton onPick={reading.mutate}>Choose a file</FileButton>
          <DialogButton tone="primary" denied={denied} disabled={!isComplete} dialog={review}>
            Review the plan
          </DialogButton>
        </div>
      </Card>
    </div>
  );
}

function ForGit({ form }: { form: Form }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { name, manifests } = form;
  if (manifests.length > SHOWN_CHARACTERS || !manifests) return null;
  const spec = { selector: selectorOf(form) ?? undefined, manifests };
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="mb-2 cursor-pointer text-muted">The Addon as YAML, to apply from Git instead</summary>
      {isOpen && <Yaml text={toYaml({ ...typeMeta(ADDONS), metadata: { name }, spec })} fileName={`${name}.yaml`} />}
    </details>
  );
}
