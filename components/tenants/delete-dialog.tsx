import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { tenantPath } from '@/lib/paths';
import type { TenantDetail } from '@/lib/tenants/api';
import { write } from '../api/use-change';
import { Checkbox } from '../ui/field';
import { PlanDialog } from '../ui/plan-dialog';

export function DeleteDialog({ tenant }: { tenant: TenantDetail }): ReactNode {
  const { name, uid, parent, adopted, denied } = tenant;
  const router = useRouter();
  const [keepNamespace, setKeepNamespace] = useState(adopted && !denied.release);

  return (
    <PlanDialog
      title={`Delete ${name}`}
      name={name}
      verb={keepNamespace ? 'Take out of the tree' : 'Delete'}
      change={write('DELETE /tenants/{name}', { params: { name }, query: { uid, keepNamespace } })}
      onDone={() => router.push(parent ? tenantPath(parent) : '/tenants')}
    >
      {!denied.release && (
        <Checkbox value={keepNamespace} onChange={setKeepNamespace}>
          Keep the namespace
        </Checkbox>
      )}
      {keepNamespace && (
        <p>Its quota is removed. The namespace stays, with its own members and everything else in it.</p>
      )}
    </PlanDialog>
  );
}
