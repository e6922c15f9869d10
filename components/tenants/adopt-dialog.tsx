import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { tenantPath } from '@/lib/paths';
import { validate } from '@/lib/schemas/validate';
import type { TenantDetail } from '@/lib/tenants/api';
import { adoptRequest, tenantParams } from '@/lib/tenants/requests';
import { useCall } from '../api/client';
import { AS_TYPED } from '../api/queries';
import { write } from '../api/use-change';
import { Callouts } from '../ui/callout';
import { Card } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { Combobox } from '../ui/combobox';
import { Field } from '../ui/field';
import { check, fieldError } from '../ui/form';
import { QuotaField, quotaOf } from './fields';
import { Verdicts } from './inheritance';
import { useRefreshTenants, useTenants } from './queries';

const SUGGESTIONS = 50;

/** Adopts a namespace, or moves the tenant that is given. */
export function AdoptDialog({ tenant }: { tenant?: TenantDetail }): ReactNode {
  const router = useRouter();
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
  const body = !tenant || parent.trim() !== (tenant.parent ?? '') ? request.value : undefined;
  const errorFor = (field: string): string | undefined => (name ? fieldError(request.error, field) : undefined);

  return (
    <ChangeDialog
      title={tenant ? `Move ${tenant.name}` : 'Adopt a namespace'}
      verb={tenant ? 'Move' : 'Adopt'}
      change={body && write('POST /tenants/{name}/adopt', { params: { name }, body })}
      fileName={`${name}-inherited.yaml`}
      onDone={() => {
        refresh();
        router.push(`${tenantPath(name)}/inheritance`);
      }}
    >
      {(result) => (
        <>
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
          <Callouts tone="warn" texts={result?.warnings} />
          {result && result.objects.length > 0 && (
            <Card title="Objects" flush>
              <Verdicts objects={result.objects} tenant={name} />
            </Card>
          )}
        </>
      )}
    </ChangeDialog>
  );
}
