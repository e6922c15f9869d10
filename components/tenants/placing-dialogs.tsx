import { useQueryClient } from '@tanstack/react-query';
import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { controlPlanePage, tenantPath } from '@/lib/paths';
import { describeRole } from '@/lib/rbac/roles';
import { validate } from '@/lib/schemas/validate';
import type { CreatedTenant, TenantDetail } from '@/lib/tenants/api';
import { adoptRequest, createTenantRequest, tenantParams } from '@/lib/tenants/requests';
import { useCall } from '../api/client';
import { AS_TYPED, useClassChoice, useSession } from '../api/queries';
import { write } from '../api/use-change';
import { ClassField, usualClass } from '../shared/class-select';
import { Callouts } from '../ui/callout';
import { Card } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { Combobox } from '../ui/combobox';
import { Field, TextField } from '../ui/field';
import { check, fieldError } from '../ui/form';
import { QuotaField, quotaOf, SubjectFields, subjectOf, type SubjectText } from './fields';
import { Verdicts } from './inheritance';
import { useRefreshTenants, useTenants, warningsKey } from './queries';

/** An organisation, or with a parent a project. */
export function CreateDialog({ parent }: { parent?: string }): ReactNode {
  const router = useRouter();
  const client = useQueryClient();
  const user = useSession().data?.user;
  const classes = useClassChoice(parent);
  const [name, setName] = useState('');
  const [quota, setQuota] = useState('');
  const [owner, setOwner] = useState<SubjectText>({ kind: 'User', text: '' });
  const [first, setFirst] = useState('');
  const [chosenClass, setClassName] = useState<string>();
  const className = chosenClass ?? usualClass(classes) ?? '';

  const fields = {
    name: name.trim(),
    parent,
    quota: quotaOf(quota),
    owner: owner.text.trim() ? subjectOf(owner) : undefined,
    controlPlane: first.trim()
      ? { name: first.trim(), className: className || undefined, controllers: true }
      : undefined,
  };
  const request = fields.name ? check(() => validate(createTenantRequest, fields)) : undefined;
  const errorFor = (field: string): string | undefined => fieldError(request?.error, field);

  function onSaved({ name: namespace, controlPlane, warnings }: CreatedTenant): void {
    client.setQueryData(warningsKey(namespace), warnings);
    const isReady = controlPlane && warnings.length === 0;
    router.push(isReady ? controlPlanePage({ namespace, name: controlPlane }) : tenantPath(namespace));
  }

  return (
    <ChangeDialog
      title={parent ? `New project in ${parent}` : 'New organisation'}

      verb="Create"
      change={request?.value && write('POST /tenants', { body: request.value })}
      fileName={`${fields.name}.yaml`}
      onDone={onSaved}
    >
      {(result) => (
        <>
          <TextField
            label="Name"
            hint="Also the name of its namespace. It cannot be changed."
            error={errorFor('name')}
            placeholder={parent && `${parent}-team`}
            value={name}
            onChange={setName}
          />
          <SubjectFields
            label="First owner"
            value={owner}
            onChange={setOwner}
            hint={`${parent ? `This is optional, since the owners of ${parent} own it too.` : `If you leave this empty, you are the owner, as ${user}.`} ${describeRole('owner')}`}
            error={errorFor('owner')}
          />
          <QuotaField
            value={quota}
            onChange={setQuota}
            usual={result?.quota}
            parent={parent}
            error={errorFor('quota')}
          />
          <Callouts tone="warn" texts={result?.warnings} />
          <div className="grid grid-cols-1 gap-4 sm:grid-cols-[minmax(0,1fr)_9rem]">
            <TextField
              label="First control plane"
              hint="Optional. It gets controllers and a scheduler."
              error={errorFor('controlPlane')}
              value={first}
              onChange={setFirst}
            />
            <ClassField namespace={parent} value={className} onChange={setClassName} />
          </div>
        </>
      )}
    </ChangeDialog>
  );
}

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
