import { useRouter } from 'next/navigation';
import { use, useState, type ReactNode } from 'react';
import type { CallInput } from '@/lib/contract/client';
import { tenantPath } from '@/lib/paths';
import { validate } from '@/lib/schemas/validate';
import type { AccessChange, TenantDetail } from '@/lib/tenants/api';
import { describeSubject } from '@/lib/tenants/subjects';
import { adoptRequest, tenantParams, type AdoptRequest } from '@/lib/tenants/requests';
import { call, useCall } from '../api/client';
import { AS_TYPED } from '../api/queries';
import { useAction } from '../api/use-action';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Combobox } from '../ui/combobox';
import { Dialog } from '../ui/dialog';
import { CloseDialog } from '../ui/dialog-button';
import { Field } from '../ui/field';
import { check, fieldError } from '../ui/form';
import { Loading } from '../ui/states';
import { QuotaField, quotaOf } from './fields';
import { useRefreshTenants, useTenants } from './queries';
import { Verdicts } from './verdicts';

const ADOPT = 'POST /tenants/{name}/adopt';
const SUGGESTIONS = 50;

/** Adopts a namespace, or moves the tenant that is given. */
export function AdoptDialog({ tenant }: { tenant?: TenantDetail }): ReactNode {
  const router = useRouter();
  const close = use(CloseDialog);
  const refresh = useRefreshTenants();
  const [typed, setTyped] = useState(tenant?.name ?? '');
  const [parent, setParent] = useState(tenant?.parent ?? '');
  const [quota, setQuota] = useState('');
  const name = typed.trim();
  const free = useCall('GET /adoptable-namespaces', tenant ? null : { query: { q: name } }, AS_TYPED).data;
  const parents = useTenants({ q: parent, limit: SUGGESTIONS }).data;

  const request = check(() => {
    validate(tenantParams, { name });
    return validate(adoptRequest, { parent: parent.trim() || undefined, quota: quotaOf(quota) });
  });
  const adoption = (more: AdoptRequest): CallInput<typeof ADOPT> => ({
    params: { name },
    body: { ...request.value, ...more },
  });
  const isChange = request.value !== undefined && (!tenant || parent.trim() !== (tenant.parent ?? ''));
  const preview = useCall(ADOPT, isChange ? adoption({ dryRun: true }) : null, { gcTime: 0 });
  const save = useAction({
    mutationFn: ({ fingerprint }: { fingerprint: string; asked: string }) => call(ADOPT, adoption({ fingerprint })),
    onError: () => preview.refetch(),
    onSuccess() {
      refresh();
      router.push(`${tenantPath(name)}/inheritance`);
      close();
    },
  });
  const result = isChange && !preview.error ? preview.data : undefined;
  const asked = JSON.stringify([name, request.value]);
  const error = preview.error ?? (save.variables?.asked === asked ? save.error : null);
  const errorFor = (field: string): string | undefined => (name ? fieldError(request.error, field) : undefined);

  return (
    <Dialog
      title={tenant ? `Move ${tenant.name}` : 'Adopt a namespace'}
      verb={tenant ? 'Move' : 'Adopt'}
      canSubmit={result !== undefined}
      isBusy={save.isPending}
      refusal={error && <Callout tone="bad">{error.message}</Callout>}
      onSubmit={() => result && save.mutate({ fingerprint: result.fingerprint, asked })}
    >
      {!tenant && (
        <Field label="Namespace" hint="Nothing that is in it is changed or deleted." error={errorFor('name')}>
          {(control) => (
            <Combobox
              {...control}
              value={typed}
              onChange={setTyped}
              options={free?.items ?? []}
              more={free && free.total - free.items.length}
            />
          )}
        </Field>
      )}
      <Field label="Parent" hint="Left empty, it becomes an organisation." error={errorFor('parent')}>
        {(control) => (
          <Combobox
            {...control}
            value={parent}
            onChange={setParent}
            options={parents?.items.map((each) => each.name).filter((each) => each !== name) ?? []}
            more={parents && parents.total - parents.items.length}
          />
        )}
      </Field>
      <QuotaField
        value={quota}
        onChange={setQuota}
        usual={result?.quota}
        parent={parent.trim()}
        error={errorFor('quota')}
      />
      {preview.isLoading && <Loading />}
      {result && (
        <>
          {result.warnings.map((warning) => (
            <Callout key={warning} tone="warn">
              {warning}
            </Callout>
          ))}
          <Access title="Gains access" changes={result.gains} />
          <Access title="Loses access" changes={result.losses} />
          {result.objects.length > 0 && (
            <Card title="Objects" flush>
              <Verdicts objects={result.objects} tenant={name} />
            </Card>
          )}
        </>
      )}
    </Dialog>
  );
}

function Access({ title, changes }: { title: string; changes: AccessChange[] }): ReactNode {
  return (
    <section aria-label={title} className="grid grid-cols-[6rem_minmax(0,1fr)] gap-3">
      <h3 className="font-medium">{title}</h3>
      <ul className="grid gap-1 wrap-anywhere">
        {changes.length === 0 && <li className="text-muted">Nobody</li>}
        {changes.map((change) => (
          <li key={describeSubject(change) + change.role}>
            The {describeSubject(change)}{' '}
            <span className="text-muted">
              as {change.role}, from {change.source}
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}
