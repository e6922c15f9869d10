import { useState, type ReactNode } from 'react';
import { validate } from '@/lib/schemas/validate';
import { quotaRequest } from '@/lib/tenants/requests';
import { write } from '../api/use-change';
import { ChangeDialog } from '../ui/change-dialog';
import { check, fieldError } from '../ui/form';
import { QuotaField, quotaOf } from './fields';
import { useRefreshTenants, useTenant } from './queries';

export function QuotaDialog(): ReactNode {
  const { name, parent, quota } = useTenant();
  // Until it is edited the field follows the tenant, so that saving cannot undo what someone else has set meanwhile.
  const [edited, setText] = useState<string>();
  const text = edited ?? quota?.toString() ?? '';
  const request = check(() => validate(quotaRequest, { quota: quotaOf(text) ?? null }));
  return (
    <ChangeDialog
      title={`Quota of ${name}`}
      change={request.value && write('PATCH /tenants/{name}', { params: { name }, body: request.value })}
      fileName={`${name}-quota.yaml`}
      isConfirmed={() => edited !== undefined}
      onSaved={useRefreshTenants()}
    >
      {() => (
        <QuotaField
          value={text}
          onChange={setText}
          usual={null}
          parent={parent}
          error={fieldError(request.error, 'quota')}
        />
      )}
    </ChangeDialog>
  );
}
