'use client';

import clsx from 'clsx';
import { Check, KeyRound, Split } from 'lucide-react';
import { createContext, use, type ReactNode } from 'react';
import type { FindingView } from '@/lib/findings/api';
import { keyOf, refOf, type Ref } from '@/lib/kube/object';
import { RESERVED_PATHS } from '@/lib/names/cluster-path';
import { count } from '@/lib/numbers';
import { addonPage, controlPlanePage, withQuery } from '@/lib/paths';
import { CODES } from '@/lib/problems/catalogue';
import { useReadOnlyDenial, useSession } from '../api/queries';
import { directWrite } from '../api/use-change';
import { useOwnFindings } from '../shared/control-plane-context';
import { FixButton, Fixes } from '../shared/fix-button';
import { HomeLink, type Homed } from '../shared/home-link';
import { SeverityBadge } from '../shared/severity';
import { WithTimes } from '../shared/with-times';
import { Button, buttonClass, ButtonLink } from '../ui/button';
import { Card, Facts } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { ClusterName } from '../ui/cluster-name';
import { DialogButton } from '../ui/dialog-button';
import { Identifier, Shortened } from '../ui/identifier';

type Listed = FindingView & Homed;

export function FindingList({ findings, hideSubject }: { findings: Listed[]; hideSubject?: boolean }): ReactNode {
  return (
    <Fixes>
      <ul className="divide-y">
        {findings.map((finding) => (
          <FindingRow
            key={[finding.cluster?.name, finding.code, finding.kind, keyOf(finding), finding.clusterPath].join(' ')}
            finding={finding}
            hideSubject={hideSubject}
          />
        ))}
      </ul>
    </Fixes>
  );
}

/** Where a finding's subject can be looked at and corrected, for the kinds that have a page. */
const PAGES: Partial<Record<FindingView['kind'], (subject: Ref) => string>> = {
  ControlPlane: controlPlanePage,
  ControlPlaneClass: () => '/classes',
  Addon: ({ name }) => addonPage(name),
};

function FindingRow({ finding, hideSubject }: { finding: Listed; hideSubject?: boolean }): ReactNode {
  const { severity, code, kind, message, risk, remedy, others = [], parties = 1, cluster } = finding;
  const named = hideSubject ? others : [keyOf(finding), ...others];
  const unnamed = parties - others.length - 1;
  const pageOf = PAGES[kind];
  const subjects = (
    <span className="flex flex-wrap items-baseline gap-x-4">
      {named.map((key) =>
        pageOf ? (
          <HomeLink
            key={key}
            cluster={cluster}
            href={pageOf(refOf(key))}
            className="flex min-w-0 rounded py-0.5 text-accent hover:underline"
          >
            <Shortened value={key} />
          </HomeLink>
        ) : (
          <Identifier key={key} value={key} />
        ),
      )}
      {unnamed > 0 && `and ${count(unnamed)} more`}
    </span>
  );
  return (
    <li className="grid grid-cols-1 gap-2 px-4 py-3">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <span className="flex w-24">
          <SeverityBadge severity={severity} />
        </span>
        <span className="font-semibold">{CODES[code].finding.title}</span>
        <code className="mr-auto text-xs text-muted">{code}</code>
        {cluster ? (
          <HomeLink
            cluster={cluster}
            href={withQuery('/findings', {
              code,
              ...(kind === 'ControlPlane' && !finding.others && { namespace: finding.namespace, name: finding.name }),
            })}
            className={clsx(buttonClass(), 'max-w-full')}
          >
            <span className="truncate">Open in {cluster.name}</span>
          </HomeLink>
        ) : (
          <RemedyButton finding={finding} />
        )}
      </div>
      <Facts
        facts={{
          ...(cluster && { Cluster: <ClusterName name={cluster.name} colour={cluster.colour} /> }),
          ...(named.length > 0 && { [hideSubject ? 'With' : 'Affects']: subjects }),
          Found: <WithTimes text={message} />,
          Risk: risk,
          Fix: (
            <span className="whitespace-pre-line">
              <WithTimes text={remedy} />
            </span>
          ),
        }}
      />
    </li>
  );
}

/** The findings of this page's control plane, if it has any. */
export function ControlPlaneFindings(): ReactNode {
  const findings = useOwnFindings();
  if (findings.length === 0) return null;
  return (
    <Card title="Findings" flush>
      <FindingList findings={findings} hideSubject />
    </Card>
  );
}

/** Those of them that call for action, in few enough lines to be part of the Overview's verdict. */
export function PressingFindings(): ReactNode {
  const findings = useOwnFindings().filter(({ severity }) => severity !== 'info');
  return (
    <Fixes>
      {findings.length > 0 && (
        <section aria-label="Findings" className="grid grid-cols-1 gap-2.5 py-1">
          {findings.map((finding) => {
            const { code, severity, message, risk, remedy } = finding;
            return (
              <div
                key={`${code} ${finding.clusterPath}`}
                className={clsx(
                  'flex flex-wrap items-center gap-x-6 gap-y-2 border-l-2 pl-3',
                  severity === 'critical' ? 'border-bad' : 'border-warn',
                )}
              >
                <div className="min-w-0 flex-1 basis-72">
                  <p className="flex flex-wrap items-baseline gap-x-3">
                    <span className="font-semibold">{CODES[code].finding.title}</span>{' '}
                    <SeverityBadge severity={severity} />
                  </p>
                  <p>
                    <WithTimes text={message} /> {severity === 'critical' && risk}{' '}
                    <span className="whitespace-pre-line text-muted">
                      <WithTimes text={remedy} />
                    </span>
                  </p>
                </div>
                <RemedyButton finding={finding} />
              </div>
            );
          })}
        </section>
      )}
    </Fixes>
  );
}

/** Opens the dialog that resolves a cluster path, on a page that holds one. */
export const OpenResolution = createContext<((clusterPath: string) => void) | undefined>(undefined);

const RESOLVABLE: FindingView['code'][] = ['ClusterPathShared', 'ReservedClusterPath', 'ResolutionUnfinished'];

/** What the reader can do about a finding from where they are. */
function RemedyButton({ finding }: { finding: FindingView }): ReactNode {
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
    // The dialog is on the Findings page, because a control plane's own page disappears when it is evicted.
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
        Planedeck cannot tell who made an account or a binding, so it relies on your check. This removes the finding and
        the list of what was found, and changes nothing inside the control plane.
      </p>
    </ChangeDialog>
  );
}
