import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { Rotation } from '@/lib/explore/api';
import { write } from '../api/use-change';
import { useRefresh } from '../api/use-live-queries';
import { useControlPlane } from '../shared/control-plane-context';
import { Callout } from '../ui/callout';
import { ChangeDialog } from '../ui/change-dialog';

export function RotateDialog({ onDone }: { onDone(result: Rotation): void }): ReactNode {
  const params = useControlPlane();
  const { namespace, name } = params;
  const refresh = useRefresh({ topic: 'control-plane', namespace, name });
  return (
    <ChangeDialog
      title={`Rotate the credentials of ${name}`}
      name={name}
      verb="Rotate credentials"
      change={write(`POST ${CP}/{name}/rotate`, { params })}
      onDone={(rotation) => {
        onDone(rotation);
        void refresh();
      }}
    >
      <p>This waits until the old token is refused, which takes about ten seconds.</p>
    </ChangeDialog>
  );
}

export function RotationOutcome({ rotation }: { rotation: Rotation }): ReactNode {
  if (rotation.stillExposed) {
    return (
      <Callout tone="warn" title="A new kubeconfig was issued, but the credentials are still exposed">
        {rotation.stillExposed}
      </Callout>
    );
  }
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
