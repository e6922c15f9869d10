'use client';

import { ShieldCheck } from 'lucide-react';
import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { isAppError } from '@/lib/errors';
import { badgeOf } from '@/lib/findings/badge';
import { controlPlanePage, withQuery } from '@/lib/paths';
import { isTransient, useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { ControlPlaneContext, useOwnFindings } from '../shared/control-plane-context';
import { ExpiryNote } from '../shared/expiry-note';
import { Page } from '../shared/page';
import { RowStatus } from '../shared/row-status';
import { Loaded, shownData } from '../ui/states';
import { Badge } from '../ui/status';
import { SubTabs, Tabs } from '../ui/tabs';
import { useRouteRef } from '../ui/use-url-state';
import { Actions } from './actions';
import { FreezeNotice } from './freeze';

const TABS = { Overview: '', Access: '/access', Explore: '/explore', Snapshots: '/snapshots', Details: '/details' };

const DETAILS = {
  Settings: TABS.Details,
  Routing: '/routing',
  Registrations: '/registrations',
  Events: '/events',
  Activity: '/activity',
  YAML: '/yaml',
};

interface Props {
  /** What Destroy would erase. */
  contents: ReactNode;
  whenGone: ReactNode;
  children: ReactNode;
}

export function ControlPlaneFrame({ contents, whenGone, children }: Props): ReactNode {
  const ref = useRouteRef();
  // Its last use changes without a notice. Asking reads only Planedeck's cache, so it does not count as a use.
  const query = useCall(
    `GET ${CP}/{name}`,
    { params: ref },
    { refetchInterval: ({ state }) => (!state.error || isTransient(state.error)) && POLLED.refetchInterval },
  );
  const shown = shownData(query);
  const findings = useOwnFindings();
  const trail = [{ name: 'Control planes', href: '/control-planes' }];
  if (ref.namespace)
    trail.push({ name: ref.namespace, href: withQuery('/control-planes', { namespace: ref.namespace }) });

  return (
    <Page
      trail={trail}
      title={ref.name}
      beside={
        shown && (
          <>
            <RowStatus {...shown} findings={badgeOf(findings)} />
            {shown.protected && <Badge Icon={ShieldCheck} word="Protected" colour="text-accent" />}
            {shown.expiresAt && !shown.deletion && (
              <span className="text-muted">
                <ExpiryNote {...shown} />
              </span>
            )}
          </>
        )
      }
      actions={
        shown && (
          <ControlPlaneContext value={shown}>
            <Actions contents={contents} />
          </ControlPlaneContext>
        )
      }
    >
      {isAppError(query.error, 'NotFound') ? (
        whenGone
      ) : (
        <Loaded query={query}>
          {(controlPlane) => (
            // The key closes every dialog if another control plane takes the name.
            <ControlPlaneContext key={controlPlane.uid} value={controlPlane}>
              <FreezeNotice />
              <Navigation page={controlPlanePage(ref)} />
              {children}
            </ControlPlaneContext>
          )}
        </Loaded>
      )}
    </Page>
  );
}

function Navigation({ page }: { page: string }): ReactNode {
  const pathname = usePathname();
  const linksTo = (paths: Record<string, string>): { name: string; href: string }[] =>
    Object.entries(paths).map(([name, path]) => ({ name, href: page + path }));
  const details = linksTo(DETAILS);
  const isInDetails = details.some(({ href }) => href === pathname);
  return (
    <>
      <Tabs label="Control plane" tabs={linksTo(TABS)} current={isInDetails ? page + TABS.Details : undefined} />
      {isInDetails && <SubTabs label="Details" tabs={details} />}
    </>
  );
}
