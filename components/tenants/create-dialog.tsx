import { useQueryClient } from '@tanstack/react-query';
import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { controlPlanePage, tenantPath } from '@/lib/paths';
import { validate } from '@/lib/schemas/validate';
import type { CreatedTenant } from '@/lib/tenants/api';
import { createTenantRequest } from '@/lib/tenants/requests';
import { useClasses, useSession } from '../api/queries';
import { write } from '../api/use-change';
import { ClassField } from '../shared/class-select';
import { Callouts } from '../ui/callout';
import { ChangeDialog } from '../ui/change-dialog';
import { TextField } from '../ui/field';
import { check, fieldError } from '../ui/form';
import { QuotaField, quotaOf, SubjectFields, subjectOf, type SubjectText } from './fields';
import { warningsKey } from './queries';

/** An organisation, or with a parent a project. */
export function CreateDialog({ parent }: { parent?: string }): ReactNode {
  const router = useRouter();
  const client = useQueryClient();
  const user = useSession().data?.user;
  const classes = useClasses();
  const [name, setName] = useState('');
  const [quota, setQuota] = useState('');
  const [owner, setOwner] = useState<SubjectText>({ kind: 'User', text: '' });
  const [first, setFirst] = useState('');
  const [chosenClass, setClassName] = useState<string>();
  const className = chosenClass ?? (classes?.some((each) => each.name === 'starter') ? 'starter' : '');

  const fields = {
    name: name.trim(),
    parent,
    quota: quotaOf(quota),
    owner: owner.text.trim() ? subjectOf(owner) : undefined,
    controlPlane: first.trim() ? { name: first.trim(), className: className || undefined } : undefined,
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
            hint={parent ? `Optional: the owners of ${parent} own it too.` : `Left empty, it is you: ${user}.`}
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
              hint="Optional."
              error={errorFor('controlPlane')}
              value={first}
              onChange={setFirst}
            />
            <ClassField value={className} onChange={setClassName} />
          </div>
        </>
      )}
    </ChangeDialog>
  );
}
