import { useState, type ReactNode } from 'react';
import type { SnapshotUsage } from '@/lib/snapshots/policy-api';
import { formatSize, parseSize, SIZE_RULE } from '@/lib/snapshots/size';
import { useCall } from '../api/client';
import { useSession } from '../api/queries';
import { directWrite } from '../api/use-change';
import { SnapshotUsageBar } from '../shared/snapshot-usage';
import { Card } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';
import { Checkbox, TextField } from '../ui/field';
import { Loaded } from '../ui/states';
import { useTenant } from './queries';

export function SnapshotLimitCard(): ReactNode {
  const { name } = useTenant();
  const query = useCall('GET /namespaces/{namespace}/snapshot-usage', { params: { namespace: name } });
  const isAdmin = useSession().data?.platformAdmin;
  const action = query.data && (
    <DialogButton
      denied={isAdmin ? null : 'Only a platform admin can change this limit.'}
      dialog={<LimitDialog name={query.data.organisation ?? name} usage={query.data} />}
    >
      Change limit
    </DialogButton>
  );
  return (
    <Card title="Room for snapshots" action={action}>
      <Loaded query={query}>{(usage) => <SnapshotUsageBar usage={usage} />}</Loaded>
    </Card>
  );
}

function LimitDialog({ name, usage }: { name: string; usage: SnapshotUsage }): ReactNode {
  const [text, setText] = useState('');
  const [isUsual, setUsual] = useState(false);
  const bytes = isUsual ? null : parseSize(text);
  return (
    <ChangeDialog
      title={`Room for the snapshots of ${name}`}
      change={
        bytes === undefined
          ? undefined
          : directWrite('PUT /tenants/{name}/snapshot-limit', { params: { name }, body: { bytes } })
      }
    >
      {!isUsual && (
        <TextField
          label="Limit"
          placeholder="100Gi"
          hint={`It is ${formatSize(usage.limitBytes)} now. A lower limit erases nothing.`}
          error={text.trim() && !bytes ? SIZE_RULE : undefined}
          value={text}
          onChange={setText}
        />
      )}
      {usage.limitBytes !== usage.usualLimitBytes && (
        <Checkbox value={isUsual} onChange={setUsual}>
          Go back to the usual limit of {formatSize(usage.usualLimitBytes)}
        </Checkbox>
      )}
    </ChangeDialog>
  );
}
