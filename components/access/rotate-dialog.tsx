import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { Rotation } from '@/lib/explore/api';
import { call } from '../api/client';
import { useRefresh } from '../api/use-live-queries';
import { useControlPlane } from '../shared/control-plane-context';
import { Callout } from '../ui/callout';
import { Facts } from '../ui/card';
import { ConfirmDialog } from '../ui/confirm-dialog';

export function RotateDialog({ onDone }: { onDone(result: Rotation): void }): ReactNode {
  const controlPlane = useControlPlane();
  const { namespace, name } = controlPlane;
  const refresh = useRefresh({ topic: 'control-plane', namespace, name });
  const [busy, setBusy] = useState(false);

  async function rotate(): Promise<void> {
    setBusy(true);
    onDone(await call(`POST ${CP}/{name}/rotate`, { params: controlPlane }).finally(() => setBusy(false)));
    await refresh();
  }

  return (
    <ConfirmDialog title={`Rotate the credentials of ${name}`} name={name} verb="Rotate credentials" act={rotate}>
      <Facts
        facts={{
          Revoked:
            'Every copy of the shared kubeconfig. People, pipelines and registered controllers need the new one, which the operator issues.',
          'Not affected':
            "Personal access and named tokens, which are revoked one by one. Nor credentials made inside the cluster: other ServiceAccounts' tokens, client certificates and bootstrap tokens. If a kubeconfig leaked, look for new ones.",
        }}
      />
      {busy && <Callout tone="info">Waiting until the old token is refused, which takes about ten seconds.</Callout>}
    </ConfirmDialog>
  );
}

export function RotationOutcome({ rotation }: { rotation: Rotation }): ReactNode {
  return rotation.oldTokenRefused ? (
    <Callout tone="info" title="Credentials rotated">
      The old token is refused. Whoever uses the shared kubeconfig needs the new one. Personal access and named tokens
      go on working.
    </Callout>
  ) : (
    <Callout tone="warn" title="A new kubeconfig was issued, but the old token was not seen to be refused">
      Try the old kubeconfig. An API server that does not look up ServiceAccounts accepts it until it expires.
    </Callout>
  );
}
