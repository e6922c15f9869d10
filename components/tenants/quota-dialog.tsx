import { useState, type ReactNode } from 'react';
import { tenantPath } from '@/lib/paths';
import { validate } from '@/lib/schemas/validate';
import { quotaRequest } from '@/lib/tenants/requests';
import { ChangeDialog } from '../ui/change-dialog';
import { check, fieldError } from '../ui/form';
import { QuotaField, quotaOf } from './fields';
import { useRefresh, useTenant } from './queries';

export function QuotaDialog({ onClose }: { onClose(): void }): ReactNode {
  const { name, parent, quota } = useTenant();
  const [text, setText] = useState(quota?.toString() ?? '');
  const request = check(() => validate(quotaRequest, { quota: quotaOf(text) ?? null }));
  return (
    <ChangeDialog
      title={`Quota of ${name}`}
      method="PATCH"
      path={tenantPath(name)}
      request={request}
      fileName={`${name}-quota.yaml`}
      onSaved={useRefresh()}
      onClose={onClose}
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
