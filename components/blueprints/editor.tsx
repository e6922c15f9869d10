'use client';

import { usePathname, useRouter, useSearchParams } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { blueprintCreate, blueprintReplace, type BlueprintDetail } from '@/lib/blueprints/api';
import { blueprintForm, specFrom, type BlueprintForm } from '@/lib/blueprints/form';
import { blueprintPage } from '@/lib/blueprints/kinds';
import type { Session } from '@/lib/contract/session';
import { isAppError } from '@/lib/errors';
import { refOf, type Ref } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import { blueprintSpec } from '@/lib/schemas/blueprint';
import { splitByScope, type ForeignField } from '@/lib/schemas/scope';
import { validate } from '@/lib/schemas/validate';
import { useSession } from '../api/queries';
import { useChange, write } from '../api/use-change';
import { Choices } from '../shared/blueprint-choices';
import { NamespaceField, useNamespaces } from '../shared/namespace-picker';
import { Page } from '../shared/page';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Form, SelectField, TextField } from '../ui/field';
import { check, fieldError, rebased } from '../ui/form';
import { PlanEffects, useAgreement } from '../ui/plan';
import { Loaded, Loading } from '../ui/states';
import { loadStored, saveStored } from '../api/storage';
import { useRouteRef, useUrlState } from '../ui/use-url-state';
import { Yaml } from '../ui/yaml';
import { describeFault } from './fault';
import { BLUEPRINTS_TRAIL, routesOf, useBlueprint } from './queries';
import { SpecFields } from './spec-fields';

export function NewBlueprintPage(): ReactNode {
  const [{ from }] = useUrlState<'from'>();
  return (
    <Page trail={BLUEPRINTS_TRAIL} title="New blueprint" description={from && `A copy of ${from}.`}>
      {from ? <EditorFrom source={refOf(from)} isNew /> : <EditorFor isNew />}
    </Page>
  );
}

export function EditBlueprintPage(): ReactNode {
  const ref = useRouteRef();
  return (
    <Page trail={[...BLUEPRINTS_TRAIL, { name: ref.name, href: blueprintPage(ref) }]} title="Edit blueprint">
      <EditorFrom source={ref} />
    </Page>
  );
}

interface EditorProps {
  source?: BlueprintDetail;
  isNew?: boolean;
}

function EditorFrom({ source, isNew }: { source: Ref; isNew?: boolean }): ReactNode {
  const query = useBlueprint(source);
  if (!query.isFetchedAfterMount) return <Loading />;
  return <Loaded query={query}>{(blueprint) => <EditorFor source={blueprint} isNew={isNew} />}</Loaded>;
}

function EditorFor(props: EditorProps): ReactNode {
  return <Loaded query={useSession()}>{(session) => <Editor {...props} session={session} />}</Loaded>;
}

/** Edits `source`, or with `isNew` makes a blueprint that starts as a copy of it. */
function Editor({ source, isNew, session }: EditorProps & { session: Session }): ReactNode {
  const router = useRouter();
  const isAdmin = session.platformAdmin;
  const namespaces = useNamespaces('create').data;
  const fresh = { base: isNew ? undefined : source, form: blueprintForm(source?.spec ?? {}), naming: {} };
  const { draft, edit, isRestored, discard, forget } = useEditorDraft(session.user, fresh);
  const { base, form, naming } = draft;
  const setNaming = (changes: typeof naming): void => edit({ naming: { ...naming, ...changes } });
  const reload = (): void => edit({ base: source, form: rebased(blueprintForm(base?.spec ?? {}), form, fresh.form) });

  const kind = base?.kind ?? naming.kind ?? (isAdmin ? (source?.kind ?? 'ClusterBlueprint') : 'Blueprint');
  const scope = kind === 'Blueprint' ? 'Namespaced' : 'Cluster';
  const home = naming.namespace ?? source?.namespace ?? (namespaces?.total === 1 ? namespaces.items[0] : '') ?? '';
  const name = naming.name ?? source?.name ?? '';
  const ref = base ?? { namespace: scope === 'Cluster' ? undefined : home.trim(), name: name.trim() };

  const split = check(() => splitByScope(blueprintSpec, specFrom(form), scope));
  const spec = split.value?.kept;
  const request = check(() => {
    if (base) {
      const body = validate(blueprintReplace(scope), { spec, resourceVersion: base.resourceVersion });
      return write(`PUT ${routesOf(base)}/{name}`, { params: base, body });
    }
    const body = validate(blueprintCreate(scope), { name: ref.name, spec });
    return ref.namespace
      ? write('POST /namespaces/{namespace}/blueprints', { params: { namespace: ref.namespace }, body })
      : write('POST /cluster-blueprints', { body });
  });
  const isNamed = ref.name !== '' && ref.namespace !== '';
  const change = useChange(
    isNamed ? request.value : undefined,
    (saved) => {
      forget();
      router.push(blueprintPage(saved));
    },
    `Saving the blueprint ${ref.name}`,
  );
  const { result } = change;
  const agreement = useAgreement(result?.plan);
  const canSave = change.canSave && agreement.isTyped;
  const error = split.error ?? (isNamed ? (request.error ?? change.error) : undefined);

  return (
    <Form className="grid grid-cols-1 items-start gap-4 xl:grid-cols-2" onSubmit={() => canSave && change.save()}>
      <div className="grid grid-cols-1 gap-4">
        {isRestored && (
          <Callout tone="info" action={<Button onClick={discard}>Discard</Button>}>
            This has the changes that you had not saved when you left.
          </Callout>
        )}
        <SpecFields
          scope={scope}
          form={form}
          error={error}
          onChange={(changes) => edit({ form: { ...form, ...changes } })}
        >
          {!base && (
            <div className="grid grid-cols-1 gap-4 sm:grid-cols-2">
              <SelectField
                label="Kind"
                hint={scope === 'Cluster' ? 'Offered across the cluster, by a platform admin.' : "A tenant's own."}
                options={['Blueprint', 'ClusterBlueprint']}
                value={kind}
                onChange={(chosen) => setNaming({ kind: chosen })}
              />
              {scope === 'Namespaced' && (
                <NamespaceField
                  label="Tenant"
                  verb="create"
                  value={home}
                  onChange={(namespace) => setNaming({ namespace })}
                />
              )}
              <TextField
                label="Name"
                error={fieldError(error, 'name')}
                value={name}
                onChange={(typed) => setNaming({ name: typed })}
              />
            </div>
          )}
          <Dropped kind={kind} fields={split.value?.foreign ?? []} />
        </SpecFields>
      </div>
      <div className="grid grid-cols-1 gap-4 xl:sticky xl:top-14">
        <Card
          title="What it makes"
          action={
            <Button type="submit" tone="primary" disabled={!canSave} denied={base?.denied.edit}>
              {base ? 'Save' : 'Create blueprint'}
            </Button>
          }
        >
          {!isNamed && <p className="text-muted">Say where it goes and what it is called, to see its variants.</p>}
          {error && (
            <Callout
              tone="bad"
              action={base && isAppError(error, 'Conflict') && <Button onClick={reload}>Load the latest</Button>}
            >
              {describeFault(error)}
            </Callout>
          )}
          {result && result.users.outOfDate > 0 && (
            <Callout tone="info">
              {plural(result.users.outOfDate, 'control plane')} will show as out of date. None changes until someone
              updates it.
            </Callout>
          )}
          {result && result.plan.effects.length > 0 && <PlanEffects plan={result.plan} />}
          {agreement.field}
          {result && <Choices choices={result.choices} />}
        </Card>
        {result && <Yaml text={result.manifest} fileName={`${ref.name}.yaml`} />}
      </div>
    </Form>
  );
}

function Dropped({ kind, fields }: { kind: string; fields: ForeignField[] }): ReactNode {
  if (fields.length === 0) return null;
  return (
    <Callout tone="warn" title={`A ${kind} cannot hold these, so they are dropped`}>
      <ul className="font-mono text-xs">
        {fields.map(({ path, value }) => (
          <li key={path}>
            spec.{path}: {JSON.stringify(value)}
          </li>
        ))}
      </ul>
    </Callout>
  );
}

interface EditorDraft {
  /** As it was when the form opened, so that someone else's edit is a conflict and not overwritten. */
  base?: BlueprintDetail;
  form: BlueprintForm;
  naming: { kind?: string; namespace?: string; name?: string };
}

interface Editing {
  draft: EditorDraft;
  edit(changes: Partial<EditorDraft>): void;
  /** The form began with what the user had typed on an earlier visit. */
  isRestored: boolean;
  discard(): void;
  /** Once it has been saved. The form stays as it is while the next page loads. */
  forget(): void;
}

/** What has been typed is kept for as long as the tab is open, for each user and each editor's URL. */
function useEditorDraft(user: string, fresh: EditorDraft): Editing {
  const key = `planedeck.blueprint-draft.1.${user} ${usePathname()}?${useSearchParams()}`;
  const [{ draft, isRestored }, setState] = useState(() => {
    const stored = loadStored<EditorDraft>('sessionStorage', key);
    return { draft: stored ?? fresh, isRestored: stored !== undefined };
  });
  const forget = (): void => saveStored('sessionStorage', key, undefined);
  return {
    draft,
    isRestored,
    forget,
    edit(changes) {
      setState({ draft: { ...draft, ...changes }, isRestored });
      saveStored('sessionStorage', key, { ...draft, ...changes });
    },
    discard() {
      setState({ draft: fresh, isRestored: false });
      forget();
    },
  };
}
