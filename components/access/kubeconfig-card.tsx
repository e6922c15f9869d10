import { Download, RotateCw } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { AccessList } from '@/lib/access/api';
import { CP } from '@/lib/contract/call';
import type { KubeconfigInfo } from '@/lib/control-planes/api';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import type { Rotation } from '@/lib/explore/api';
import { LATE_ROLES, ROLES_WITHIN_MS } from '@/lib/operator/explain';
import { kubeconfigFileName } from '@/lib/schemas/control-plane';
import { send, useCall } from '../api/client';
import { useAction } from '../api/use-action';
import { useControlPlane } from '../shared/control-plane-context';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { CommandLine } from '../ui/command-line';
import { LinkedDialogButton } from '../ui/dialog-button';
import { download } from '../ui/download';
import { Identifier } from '../ui/identifier';
import { RelativeTime, useNow } from '../ui/time';
import { RotateDialog, RotationOutcome } from './rotate-dialog';

/** A renewal changes only the Secret, which sends no notice. */
const RECHECK_MS = 60_000;

export function KubeconfigCard({ downloads }: Pick<AccessList, 'downloads'>): ReactNode {
  const controlPlane = useControlPlane();
  const { denied, ready } = controlPlane;
  const fileName = kubeconfigFileName(controlPlane);
  const info = useCall(
    `GET ${CP}/{name}/kubeconfig/info`,
    { params: controlPlane },
    {
      enabled: ready && !denied.sharedKubeconfig,
      refetchInterval: RECHECK_MS,
    },
  );
  const save = useAction({
    mutationFn: async (endpoint: 'external' | 'internal') => {
      const response = await send(`GET ${CP}/{name}/kubeconfig`, { params: controlPlane, query: { endpoint } });
      const name = endpoint === 'internal' ? fileName.replace(/kubeconfig$/, 'internal.$&') : fileName;
      download(name, await response.text(), 'application/octet-stream');
    },
  });
  const [rotation, setRotation] = useState<Rotation>();
  const unusable = ready ? info.error?.message : 'Its kubeconfig can be downloaded or rotated while it is Ready.';
  const reason = denied.sharedKubeconfig ?? unusable;
  // Only an owner is told of other people's downloads.
  const holders = denied.tokens
    ? `${downloads.length > 0 ? 'You, and possibly others' : 'Possibly others'}. Only owners can see who has downloaded it.`
    : downloads.map(({ user }) => user).join(', ');

  return (
    <Card
      title="Shared kubeconfig"
      action={
        <LinkedDialogButton
          opensAs="rotate"
          tone="quiet"
          denied={denied.rotate ?? denied.admin ?? unusable}
          dialog={<RotateDialog onDone={setRotation} />}
        >
          <RotateCw /> Rotate credentials
        </LinkedDialogButton>
      }
    >
      <p className="text-muted">
        The way in while Planedeck is down. Everyone who downloads it gets the same admin token, so its use is not
        logged, and only its expiry or a rotation ends it.
      </p>
      {rotation && <RotationOutcome rotation={rotation} />}
      {reason && <p className="wrap-anywhere text-muted">{reason}</p>}
      {reason && downloads.length > 0 && <Facts facts={{ 'Held by': holders }} />}
      {!reason && info.data && (
        <>
          <Facts
            facts={{
              Context: <Identifier value={info.data.context} />,
              Server: (
                <Identifier value={info.data.server}>
                  <span className="font-mono break-all">{info.data.server}</span>
                </Identifier>
              ),
              Expires: <Expiry at={info.data.expiresAt} />,
              ...(holders && { 'Held by': holders }),
            }}
          />
          <VerificationNote info={info.data} />
          <LateRolesNote />
          <CommandLine words={['kubectl', '--kubeconfig', fileName, 'get', 'namespaces']} />
        </>
      )}
      {save.error && <Callout tone="bad">{save.error.message}</Callout>}
      {!denied.sharedKubeconfig && (
        <div className="flex flex-wrap justify-end gap-2">
          <Button
            tone="quiet"
            denied={reason}
            onClick={() => save.mutate('internal')}
            title="For pods in the management cluster"
          >
            <Download /> With the internal URL
          </Button>
          <Button denied={reason} onClick={() => save.mutate('external')}>
            <Download /> Download kubeconfig
          </Button>
        </div>
      )}
    </Card>
  );
}

function VerificationNote({ info: { server, verification } }: { info: KubeconfigInfo }): ReactNode {
  const host = <code>{parseHttpUrl(server)?.host}</code>;
  if (verification === 'skipped') {
    return (
      <Callout tone="info" title="This kubeconfig does not verify the server's certificate">
        The certificate at {host} cannot be verified. That address is on your own machine, so the file skips the check,
        as the kplane CLI does.
      </Callout>
    );
  }
  return (
    verification === 'failing' && (
      <Callout tone="warn" title="kubectl will refuse the server's certificate">
        No CA that Planedeck knows vouches for {host}. A platform admin can give that host a trusted certificate, or
        start Planedeck with its CA as <code>--tenant-ca</code>. Then download the file again.
      </Callout>
    )
  );
}

function LateRolesNote(): ReactNode {
  const { createdAt } = useControlPlane();
  return useNow() - Date.parse(createdAt) < ROLES_WITHIN_MS && <p className="text-xs text-muted">{LATE_ROLES}</p>;
}

function Expiry({ at }: { at: string | null }): ReactNode {
  const now = useNow();
  if (!at) return 'Its credential states no expiry.';
  return (
    <>
      <RelativeTime at={at} /> <span className="text-muted">({new Date(at).toLocaleString()})</span>
      {Date.parse(at) < now && <p className="text-bad">It has expired, and the operator has not renewed it.</p>}
    </>
  );
}
