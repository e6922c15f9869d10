'use client';

import clsx from 'clsx';
import { TextCursorInput, TriangleAlert } from 'lucide-react';
import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { NO_BLUEPRINT } from '@/lib/blueprints/offer';
import { CP } from '@/lib/contract/call';
import type { NamePreview } from '@/lib/control-planes/api';
import type { PreviewRequest } from '@/lib/control-planes/requests';
import { AppError, isAppError } from '@/lib/errors';
import type { Problem } from '@/lib/guards/problem';
import { keyOf, type Ref } from '@/lib/kube/object';
import { controlPlanePage } from '@/lib/paths';
import { describeDenial, permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { call, useCall } from '../api/client';
import { AS_TYPED, useSession } from '../api/queries';
import { useAction } from '../api/use-action';
import { NameSet } from '../shared/anatomy';
import { NamespaceField } from '../shared/namespace-picker';
import { Page } from '../shared/page';
import { Button, ButtonLink } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Form, TextField } from '../ui/field';
import { binder, fieldError } from '../ui/form';
import { Shortened } from '../ui/identifier';
import { PlanEffects, useAgreement } from '../ui/plan';
import { Problems, SuggestedName } from '../ui/problems';
import { EmptyState, Loaded } from '../ui/states';
import { RelativeTime } from '../ui/time';
import { BlueprintPicker } from './blueprint-picker';
import { isJustMade, isUncertain } from './existing';
import { MoreSettings } from './more-settings';
import { useCreateForm, type CreateForm } from './use-create-form';

/** How often to look for a control plane whose create got no answer. */
const LOOK_AGAIN_MS = 2_000;

/** One mistake often trips several guards, and correcting the tenant or the name corrects the rest. */
function firstFault(problems: Problem[]): AppError | undefined {
  const blocking = problems.filter((each) => each.blocking);
  const about = (wanted: string): Problem | undefined => blocking.find(({ field }) => field === wanted);
  const first = about('namespace') ?? about('name') ?? blocking[0];
  return first && new AppError(first.code, first.message, { field: first.field });
}

export function CreatePage(): ReactNode {
  const router = useRouter();
  const session = useSession().data;
  const { form, change, request, offered, isSettled } = useCreateForm();
  const pageAfter = (row: Ref): string => controlPlanePage(row) + (form.first ? '/access?first=true' : '');
  const preview = useCall('POST /name-previews', request?.value ? { body: request.value } : null, AS_TYPED);
  const create = useAction({
    mutationFn: ({ namespace, ...body }: PreviewRequest) =>
      call(`POST ${CP}`, {
        params: { namespace },
        query: { policy: preview.data?.deletionPolicy.policy, confirm: preview.data?.plan?.confirmation },
        body,
      }),
    onSuccess: (row) => router.push(pageAfter(row)),
    onError: async (error): Promise<unknown> => isAppError(error, 'PlanChanged') && preview.refetch(),
  });

  // From the moment of creating, the preview would report a collision with the new control plane itself.
  const underWay = create.isPending || create.isSuccess;
  const result = request?.value && !underWay ? preview.data : undefined;
  const problems = result?.problems ?? [];
  const { isAgreed, field: agreement } = useAgreement(result?.plan);
  const mayNotCreateHere =
    result?.collisionsChecked === false &&
    !problems.some(({ field }) => field === 'namespace') &&
    describeDenial(permission('create', CONTROL_PLANES, { namespace: form.namespace }));
  const denied = session?.denied.create;
  const lacksNamespace =
    !denied && form.name !== '' && form.namespace.trim() === '' && 'Choose the tenant that it goes in.';
  // Placeholder data is the verdict on what was typed before.
  const canSubmit =
    result !== undefined &&
    !preview.isPlaceholderData &&
    isSettled &&
    isAgreed &&
    !mayNotCreateHere &&
    !problems.some(({ blocking }) => blocking);
  const edit = (changes: Partial<CreateForm>): void => {
    if (create.isError) create.reset();
    change(changes);
  };

  // A create that failed may have happened, and offering another name would then invite a duplicate.
  const isUnanswered = isUncertain(create.error);
  const isTaken = problems.some(({ code, field }) => code === 'AlreadyExists' && field === 'name');
  const existing = useCall(
    `GET ${CP}/{name}`,
    request?.value && (create.isError || (isTaken && !preview.isPlaceholderData))
      ? { params: { namespace: request.value.namespace, name: request.value.name } }
      : null,
    { refetchInterval: ({ state }) => isUnanswered && !state.data && LOOK_AGAIN_MS },
  );
  const asker = { user: session?.user, hasTried: create.isError, now: existing.dataUpdatedAt };
  const made = existing.isSuccess && isJustMade(existing.data, asker) ? existing.data : undefined;
  const mayOfferName = existing.isSuccess || (!existing.isLoading && !isUnanswered);

  const fault = made ? undefined : (request?.error ?? firstFault(problems) ?? create.error);
  const bind = binder(form, edit, fault);
  const hasPathField = session?.platformAdmin === true || form.clusterPath !== '';
  const folded = [
    'labels',
    'expiresIn',
    ...(form.blueprint ? [] : ['className', 'deletionPolicy']),
    ...(hasPathField ? ['clusterPath'] : []),
  ];
  const isFaultFolded = folded.some((field) => fieldError(fault, field));
  const isAtField = isFaultFolded || ['namespace', 'name'].some((field) => fieldError(fault, field));
  const [wantsOpen, setOpen] = useState<boolean>();
  const isOpen = wantsOpen === true;
  // A link may bring a cluster path, which is not yet in the URL at the first render.
  if (wantsOpen === undefined && form.clusterPath) setOpen(true);
  // It stays open afterwards, so that the field does not vanish as it is corrected.
  if (isFaultFolded && !isOpen && (request?.error || !preview.isPlaceholderData)) setOpen(true);
  const wayOn = fieldError(fault, 'controllers') ? (
    <Button onClick={() => edit({ noControllers: 'yes' })}>Leave controllers out</Button>
  ) : (
    fieldError(fault, 'blueprint') && <Button onClick={() => edit(NO_BLUEPRINT)}>Use no blueprint</Button>
  );

  return (
    <Page
      trail={[{ name: 'Control planes', href: '/control-planes' }]}
      title={form.fromSnapshot ? 'Clone a snapshot' : 'New control plane'}
      description={form.first && 'Step 2 of 3. Choose what it is for, and create it.'}
    >
      {denied && (
        <Callout tone="info" title="You cannot create a control plane">
          {denied}
        </Callout>
      )}
      <Form
        className="grid grid-cols-1 items-start gap-x-10 gap-y-6 xl:grid-cols-[minmax(0,46rem)_22rem] 2xl:grid-cols-[minmax(0,46rem)_32rem]"
        onSubmit={() => canSubmit && request?.value && create.mutate(request.value)}
      >
        <div className="flex flex-col gap-5">
          {form.fromSnapshot && (
            <Callout tone="info" action={<Button onClick={() => edit({ fromSnapshot: '' })}>Start empty</Button>}>
              It is filled from the snapshot <code>{form.fromSnapshot}</code>. Nothing that gave access to the original
              works in it.
            </Callout>
          )}
          <div className="grid grid-cols-1 items-start gap-3 sm:grid-cols-[minmax(0,2fr)_minmax(0,3fr)]">
            <NamespaceField
              label="Tenant"
              hint="Its members get access."
              verb="create"
              placeholder="Choose a tenant"
              {...bind('namespace')}
              error={bind('namespace').error ?? (mayNotCreateHere || lacksNamespace || undefined)}
            />
            <div className="grid grid-cols-1 gap-2">
              <TextField
                label="Name"
                hint="Lowercase letters, digits and dashes. It cannot be changed."
                autoFocus
                placeholder="checkout"
                {...bind('name')}
              />
              {bind('name').error && mayOfferName && (
                <div className="flex flex-wrap gap-2 empty:hidden">
                  {existing.data && (
                    <ButtonLink href={controlPlanePage(existing.data)}>Open the existing one</ButtonLink>
                  )}
                  {result?.suggestedName && (
                    <SuggestedName name={result.suggestedName} onTake={(name) => edit({ name })} />
                  )}
                </div>
              )}
            </div>
          </div>
          <BlueprintPicker
            offered={offered}
            blueprint={form.blueprint}
            variant={form.variant}
            onChange={(picked) => {
              edit(picked);
              if (!picked.blueprint) setOpen(true);
            }}
          />
          <MoreSettings
            {...{ form, bind, edit, hasPathField, isOpen }}
            preview={result}
            onToggle={() => setOpen(!isOpen)}
          />
          <Problems
            problems={made ? [] : problems.filter(({ blocking }) => !blocking)}
            suggestedName={fault ? undefined : result?.suggestedName}
            onTake={(name) => edit({ name })}
          />
          {result?.plan && result.plan.effects.length > 0 && <PlanEffects plan={result.plan} />}
          {agreement}

          <div data-bottom-bar className="sticky bottom-0 z-10 grid grid-cols-1 gap-2.5 border-t bg-canvas py-3">
            {made ? (
              <Callout tone="info" title={`${keyOf(made)} has been created`}>
                {create.error
                  ? `There is no need to create it again, although the request ended with this: ${create.error.message}`
                  : 'You created it a short while ago. To make another one, change the name.'}
              </Callout>
            ) : isUnanswered && !existing.isSuccess ? (
              <Callout tone="warn" title={create.error?.message}>
                {isAppError(existing.error, 'NotFound')
                  ? 'The control plane has not been created so far.'
                  : 'It is not known yet whether the control plane was created. This page keeps checking.'}{' '}
                It is safe to try again with the same name, which cannot make a second one.
              </Callout>
            ) : (
              fault &&
              !isAtField && (
                <Callout tone="bad" action={wayOn}>
                  {fault.message}
                </Callout>
              )
            )}
            <BriefNames names={request?.value && preview.data} />
            <div className="flex flex-wrap items-center justify-end gap-x-4 gap-y-2">
              {result && !made && <Consequences preview={result} />}
              {made ? (
                <ButtonLink tone="primary" href={pageAfter(made)}>
                  Open the control plane
                </ButtonLink>
              ) : (
                <Button type="submit" tone="primary" disabled={!canSubmit} denied={denied}>
                  {underWay ? 'Creating…' : 'Create control plane'}
                </Button>
              )}
            </div>
          </div>
        </div>

        <div className="xl:sticky xl:top-15">
          <Card title="Its names">
            {request?.value ? (
              <Loaded query={preview}>{(names) => <NameSet names={names} />}</Loaded>
            ) : (
              <EmptyState
                icon={TextCursorInput}
                title={request ? 'Correct the marked field to see its names' : 'Its names appear as you type'}
              >
                The management namespace, cluster path, Secret and hostname all come from the tenant and the name.
              </EmptyState>
            )}
          </Card>
        </div>
      </Form>
    </Page>
  );
}

/** The two names that matter most, for a window that has no room for all of them beside the form. */
function BriefNames({ names }: { names: NamePreview | undefined }): ReactNode {
  const shown = { 'Management namespace': names?.managementNamespace, 'Cluster path': names?.clusterPath };
  return (
    <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-3 gap-y-0.5 text-xs xl:hidden">
      {Object.entries(shown).map(([term, name]) => (
        <div key={term} className="contents">
          <dt className="text-muted">{term}</dt>
          <dd className="flex text-muted *:text-ink">{name ? <Shortened value={name.value} /> : 'Not known yet'}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Stands beside the button, since the settings that it comes from may be folded away. */
function Consequences({ preview }: { preview: NamePreview }): ReactNode {
  const destroys = preview.deletionPolicy.policy === 'Destroy';
  return (
    <p role="note" aria-label="Summary" className={clsx('flex flex-1 basis-64 gap-2', !destroys && 'text-muted')}>
      {destroys && <TriangleAlert aria-hidden className="mt-0.5 size-4 shrink-0 text-warn" />}
      <span>
        {preview.expiresAt && (
          <span className="font-medium text-ink">
            It expires <RelativeTime at={preview.expiresAt} />, and is then deleted.{' '}
          </span>
        )}
        {destroys ? 'Deleting it erases its data for good (Destroy).' : 'Its data is kept if it is deleted (Retain).'}
        {preview.protected && ' Nobody can delete it until an owner lifts its protection.'}
      </span>
    </p>
  );
}
