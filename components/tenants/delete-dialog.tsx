import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { tenantPath } from '@/lib/paths';
import type { TenantDetail } from '@/lib/tenants/api';
import { call, useCall } from '../api/client';
import { Callout } from '../ui/callout';
import { ConfirmDialog } from '../ui/confirm-dialog';
import { Checkbox } from '../ui/field';

const DELETE = 'DELETE /tenants/{name}';

export function DeleteDialog({ tenant }: { tenant: TenantDetail }): ReactNode {
  const { name, uid, parent, adopted, denied } = tenant;
  const router = useRouter();
  const [keepNamespace, setKeepNamespace] = useState(adopted && !denied.release);
  const [params, query] = [{ name }, { uid, keepNamespace }];
  const { data, error } = useCall(DELETE, { params, query: { ...query, dryRun: true } }, { gcTime: 0 });

  return (
    <ConfirmDialog
      title={`Delete ${name}`}
      name={name}
      verb={keepNamespace ? 'Take out of the tree' : 'Delete'}
      blocked={error !== null}
      waiting={!data}
      act={() => call(DELETE, { params, query }).then(() => router.push(parent ? tenantPath(parent) : '/tenants'))}
    >
      <p className="wrap-anywhere">
        {keepNamespace
          ? 'Its quota and what it inherited are removed. The namespace stays, with its own members and everything else in it.'
          : `The namespace ${name} is deleted, with its members and everything else in it.`}
      </p>
      {!denied.release && (
        <Checkbox value={keepNamespace} onChange={setKeepNamespace}>
          Keep the namespace
        </Checkbox>
      )}
      {error && <Callout tone="bad">{error.message}</Callout>}
      {data && data.retained.length > 0 && (
        <Callout tone="warn" title="It leaves retained data">
          <p>Afterwards only a platform admin can reattach or purge it, even if a tenant takes this name again.</p>
          <ul className="mt-1">
            {data.retained.map((each) => (
              <li key={each.clusterPath}>
                {each.name}, at <code>{each.clusterPath}</code>
              </li>
            ))}
          </ul>
        </Callout>
      )}
    </ConfirmDialog>
  );
}
