'use client';

import { TextCursorInput } from 'lucide-react';
import { useRouter } from 'next/navigation';
import type { ReactNode } from 'react';
import { withoutExpiry } from '@/lib/classes/words';
import { CP } from '@/lib/contract/call';
import type { PreviewRequest } from '@/lib/control-planes/requests';
import { WITHOUT_CONTROLLERS } from '@/lib/control-planes/words';
import { AppError, isAppError } from '@/lib/errors';
import type { Problem } from '@/lib/guards/problem';
import { controlPlanePage } from '@/lib/paths';
import { describeDenial, permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { call, useCall } from '../api/client';
import { AS_TYPED, useClassChoice, useSession } from '../api/queries';
import { useAction } from '../api/use-action';
import { NameSet } from '../shared/anatomy';
import { NamespaceField } from '../shared/namespace-picker';
import { Page } from '../shared/page';
import { SettingsFields } from '../shared/settings-fields';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Checkbox, Form, TextField } from '../ui/field';
import { binder, fieldError } from '../ui/form';
import { PlanEffects, useAgreement } from '../ui/plan';
import { Problems, SuggestedName } from '../ui/problems';
import { EmptyState, Loaded } from '../ui/states';
import { RelativeTime } from '../ui/time';
import { Yaml } from '../ui/yaml';
import { BlueprintPicker } from './blueprint-picker';
import { PatchEffects } from './patch-effects';
import { useCreateForm, type CreateForm } from './use-create-form';

const WITH_CONTROLLERS =
  'They finish deletions, enforce quotas and make Pods for Deployments. They sleep while nobody uses it.';

/** One mistake often trips several guards, and mending the tenant or the name mends the rest. */
function firstFault(problems: Problem[]): AppError | undefined {
  const blocking = problems.filter((each) => each.blocking);
  const about = (wanted: string): Problem | undefined => blocking.find(({ field }) => field === wanted);
  const first = about('namespace') ?? about('name') ?? blocking[0];
  return first && new AppError(first.code, first.message, { field: first.field });
}

export function CreatePage(): ReactNode {
  const router = useRouter();
  const session = useSession().data;
  const { form, change, request } = useCreateForm();
  const preview = useCall('POST /name-previews', request?.value ? { body: request.value } : null, AS_TYPED);
  const create = useAction({
    mutationFn: ({ namespace, ...body }: PreviewRequest) =>
      call(`POST ${CP}`, {
        params: { namespace },
        query: { policy: preview.data?.deletionPolicy.policy, confirm: preview.data?.plan?.confirmation },
        body,
      }),
    onSuccess: (row) => router.push(controlPlanePage(row) + (form.first ? '/access?first=true' : '')),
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
    isAgreed &&
    !mayNotCreateHere &&
    !problems.some(({ blocking }) => blocking);
  const edit = (changes: Partial<CreateForm>): void => {
    if (create.isError) create.reset();
    change(changes);
  };
  const fault = request?.error ?? firstFault(problems) ?? create.error;
  const bind = binder(form, edit, fault);
  const fields = [
    'namespace',
    'name',
    'expiresIn',
    ...(form.blueprint ? [] : ['className', 'deletionPolicy', 'labels']),
  ];
  const hasPathField = session?.platformAdmin || form.clusterPath;
  const isAtField = [...fields, ...(hasPathField ? ['clusterPath'] : [])].some((field) => fieldError(fault, field));

  return (
    <Page
      trail={[{ name: 'Control planes', href: '/control-planes' }]}
      title={form.fromSnapshot ? 'Clone a snapshot' : 'New control plane'}
      description={form.first && 'Step 2 of 3. Choose what it is for, and create it.'}
    >
      {denied && (
        <Callout tone="info" title="You cannot create a control plane">
          {denied}{' '}
          {!session.platformAdmin && !session.readOnly && 'An owner of your tenant can give you the role editor.'}
        </Callout>
      )}
      <Form
        className="grid grid-cols-1 items-start gap-4 xl:grid-cols-[minmax(0,1fr)_24rem] xl:grid-rows-[auto_1fr] 2xl:grid-cols-[minmax(0,1fr)_34rem]"
        onSubmit={() => canSubmit && request?.value && create.mutate(request.value)}
      >
        <Card>
          {form.fromSnapshot && (
            <Callout tone="info" action={<Button onClick={() => edit({ fromSnapshot: '' })}>Start empty</Button>}>
              It is filled from the snapshot <code>{form.fromSnapshot}</code>. Nothing that gave access to the original
              works in it.
            </Callout>
          )}
          <BlueprintPicker
            namespace={form.namespace.trim()}
            blueprint={form.blueprint}
            variant={form.variant}
            onChange={edit}
          />
          <div className="grid grid-cols-1 items-start gap-3 sm:grid-cols-[minmax(0,2fr)_minmax(0,3fr)_auto]">
            <NamespaceField
              label="Tenant"
              hint="Its members get access."
              verb="create"
              placeholder="Choose a tenant"
              {...bind('namespace')}
              error={bind('namespace').error ?? (mayNotCreateHere || lacksNamespace || undefined)}
            />
            <div className="grid grid-cols-1 justify-items-stretch gap-2">
              <TextField
                label="Name"
                hint="Lowercase letters, digits and dashes. It cannot be changed."
                autoFocus
                placeholder="checkout"
                {...bind('name')}
              />
              {result?.suggestedName && bind('name').error && (
                <SuggestedName name={result.suggestedName} onTake={(name) => edit({ name })} />
              )}
            </div>
            <div className="flex justify-end sm:mt-6">
              <Button type="submit" tone="primary" disabled={!canSubmit} denied={denied}>
                {underWay ? 'Creating…' : 'Create control plane'}
              </Button>
            </div>
          </div>
          {fault && !isAtField && (
            <Callout
              tone="bad"
              action={
                fieldError(fault, 'controllers') && (
                  <Button onClick={() => edit({ noControllers: 'yes' })}>Leave controllers out</Button>
                )
              }
            >
              {fault.message}
            </Callout>
          )}
          <Problems
            problems={problems.filter(({ blocking }) => !blocking)}
            suggestedName={fault ? undefined : result?.suggestedName}
            onTake={(name) => edit({ name })}
          />
          {result?.plan && result.plan.effects.length > 0 && <PlanEffects plan={result.plan} />}
          {agreement}
        </Card>

        <div className="xl:sticky xl:top-15 xl:row-span-2">
          <Card title="Its names">
            {request?.value ? (
              <Loaded query={preview}>{(names) => <NameSet names={names} />}</Loaded>
            ) : (
              <EmptyState
                icon={TextCursorInput}
                title={request ? 'Mend the form to see its names' : 'Its names take shape as you type'}
              >
                The management namespace, cluster path, Secret and hostname all come from the tenant and the name.
              </EmptyState>
            )}
          </Card>
        </div>

        <div className="grid grid-cols-1 gap-4">
          <Card title="Settings">
            {form.blueprint ? (
              <Callout
                tone="info"
                action={<Button onClick={() => edit({ blueprint: '', variant: '' })}>Use no blueprint</Button>}
              >
                Its class, deletion policy and labels come from <code>{form.blueprint}</code>
                {form.variant && (
                  <>
                    , variant <code>{form.variant}</code>
                  </>
                )}
                .
              </Callout>
            ) : (
              <SettingsFields namespace={form.namespace.trim()} bind={bind} />
            )}
            <div className="grid gap-1">
              <Checkbox value={!form.noControllers} onChange={(isOn) => edit({ noControllers: isOn ? '' : 'yes' })}>
                Run controllers and a scheduler
              </Checkbox>
              <p className="pl-6 text-xs text-muted">
                {form.noControllers ? WITHOUT_CONTROLLERS : WITH_CONTROLLERS}{' '}
                {!form.noControllers && form.fromSnapshot && 'In a clone they wait until an owner starts them.'}
              </p>
            </div>
            <TextField
              label="Expires in"
              placeholder="2h"
              hint={
                result?.expiresAt ? (
                  <>
                    It expires <RelativeTime at={result.expiresAt} />.
                  </>
                ) : (
                  <ExpiryHint {...form} />
                )
              }
              {...bind('expiresIn')}
            />
            {result?.protected && (
              <Callout tone="info">It will be protected: nobody can delete it until an owner lifts that.</Callout>
            )}
            {hasPathField && (
              <TextField
                label="Cluster path"
                hint={`${session?.platformAdmin ? 'For platform admins.' : 'Where its retained data is.'} Leave it empty, and Planedeck picks a unique one.`}
                {...bind('clusterPath')}
                onChange={(clusterPath) => edit({ clusterPath, reattach: '' })}
              />
            )}
            {(form.reattach ||
              (form.clusterPath && !session?.platformAdmin) ||
              problems.some(({ code }) => code === 'ClusterPathClaimed')) && (
              <Checkbox value={form.reattach !== ''} onChange={(isOn) => edit({ reattach: isOn ? 'yes' : '' })}>
                Give the data retained at this path to this control plane
              </Checkbox>
            )}
          </Card>
          {result && <Yaml text={result.yaml} fileName={`${form.name.trim()}.yaml`} />}
          {result && <PatchEffects patches={result.patches} />}
        </div>
      </Form>
    </Page>
  );
}

function ExpiryHint(form: { namespace: string; className: string; blueprint: string }): ReactNode {
  const choice = useClassChoice(form.namespace.trim());
  const itsClass = choice?.items.find(({ name }) => name === (form.className || choice.defaultClass));
  const otherwise = form.blueprint ? 'the blueprint and its class decide' : choice && withoutExpiry(itsClass);
  return `Such as 90m, 12h or 30d.${otherwise ? ` Leave it empty, and ${otherwise}.` : ''}`;
}
