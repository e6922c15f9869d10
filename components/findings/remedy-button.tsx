import { Check, KeyRound, Split } from 'lucide-react';
import { createContext, use, type ReactNode } from 'react';
import type { FindingView } from '@/lib/findings/api';
import { RESERVED_PATHS } from '@/lib/names/cluster-path';
import { controlPlanePage, withQuery } from '@/lib/paths';
import { useReadOnlyDenial, useSession } from '../api/queries';
import { directWrite } from '../api/use-change';
import { FixButton } from '../shared/fix-button';
import { Button, ButtonLink } from '../ui/button';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';

/** Opens the dialog that resolves a cluster path, on a page that holds one. */
export const OpenResolution = createContext<((clusterPath: string) => void) | undefined>(undefined);

const RESOLVABLE: FindingView['code'][] = ['ClusterPathShared', 'ReservedClusterPath', 'ResolutionUnfinished'];

/** What the reader can do about a finding from where they are. */
export function RemedyButton({ finding }: { finding: FindingView }): ReactNode {
  const { code, kind, clusterPath = '' } = finding;
  const isAdmin = useSession().data?.platformAdmin;
  const denied = useReadOnlyDenial();
  const open = use(OpenResolution);

  if (isAdmin && RESOLVABLE.includes(code)) {
    const label = (
      <>
        <Split /> Resolve
      </>
    );
    // The dialog is on the Findings page, since the page of a control plane goes when that is evicted.
    return open ? (
      <Button denied={denied} onClick={() => open(clusterPath)}>
        {label}
      </Button>
    ) : (
      <ButtonLink denied={denied} href={withQuery('/findings', { resolve: clusterPath })}>
        {label}
      </ButtonLink>
    );
  }
  if (code !== 'CredentialsExposed' && code !== 'CredentialsUnreviewed') return <FixButton finding={finding} />;
  const isReview = code === 'CredentialsUnreviewed';
  return (
    <>
      {kind === 'ControlPlane' && (
        <ButtonLink href={`${controlPlanePage(finding)}/access`}>
          <KeyRound /> {isReview ? 'Review' : 'Rotate'}
        </ButtonLink>
      )}
      {((isReview && kind === 'ControlPlane') || RESERVED_PATHS.includes(clusterPath)) && (
        <DialogButton denied={denied} dialog={<CloseExposureDialog clusterPath={clusterPath} />}>
          <Check /> Mark as done
        </DialogButton>
      )}
    </>
  );
}

function CloseExposureDialog({ clusterPath }: { clusterPath: string }): ReactNode {
  return (
    <ChangeDialog
      title={`Confirm that no way into ${clusterPath} is left`}
      name="done"
      verb="Mark as done"
      change={directWrite('DELETE /exposures/{clusterPath}', { params: { clusterPath } })}
    >
      <p>
        Planedeck cannot tell who made an account or a binding, so it takes your word. This removes the finding and the
        list of what was found, and changes nothing inside the control plane.
      </p>
    </ChangeDialog>
  );
}
