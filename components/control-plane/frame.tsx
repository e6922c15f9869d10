'use client';

import { ArrowRightLeft, Pencil, ShieldCheck, SquareTerminal, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import { isAppError } from '@/lib/errors';
import { controlPlanePage, withQuery } from '@/lib/paths';
import { useCall } from '../api/client';
import { useWriteDenial } from '../api/queries';
import { ControlPlaneContext, useOwnFindings } from '../shared/control-plane-context';
import { ExpiryNote } from '../shared/expiry-note';
import { Page } from '../shared/page';
import { ButtonLink } from '../ui/button';
import { LinkedDialogButton } from '../ui/dialog-button';
import { Loaded, shownData } from '../ui/states';
import { Badge } from '../ui/status';
import { Tabs } from '../ui/tabs';
import { useRouteRef } from '../ui/use-url-state';
import { DeleteDialog } from './delete-dialog';
import { EditDialog } from './edit-dialog';
import { badgeOf } from '@/lib/findings/badge';
import { RowStatus } from '../shared/row-status';
import { FreezeButton, FreezeNotice } from './freeze';

const TABS = [
  { name: 'Overview', path: '' },
  { name: 'Access', path: '/access' },
  { name: 'Explore', path: '/explore' },
  { name: 'Snapshots', path: '/snapshots' },
  { name: 'Routing', path: '/routing' },
  { name: 'Registrations', path: '/registrations' },
  { name: 'Events', path: '/events' },
  { name: 'Activity', path: '/activity' },
  { name: 'YAML', path: '/yaml' },
];

interface Props {
  /** What Destroy would erase. */
  contents: ReactNode;
  whenGone: ReactNode;
  children: ReactNode;
}

export function ControlPlaneFrame({ contents, whenGone, children }: Props): ReactNode {
  const ref = useRouteRef();
  const query = useCall(`GET ${CP}/{name}`, { params: ref });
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
      actions={shown && <Actions controlPlane={shown} contents={contents} />}
    >
      {isAppError(query.error, 'NotFound') ? (
        whenGone
      ) : (
        <Loaded query={query}>
          {(controlPlane) => (
            <ControlPlaneContext value={controlPlane}>
              <FreezeNotice />
              <Tabs
                label="Control plane"
                tabs={TABS.map(({ name, path }) => ({ name, href: controlPlanePage(ref) + path }))}
              />
              {children}
            </ControlPlaneContext>
          )}
        </Loaded>
      )}
    </Page>
  );
}

function Actions({ controlPlane, contents }: { controlPlane: ControlPlaneDetail; contents: ReactNode }): ReactNode {
  const { namespace, name, denied, deletion } = controlPlane;
  const mayNotMove = useWriteDenial();
  return (
    <ControlPlaneContext value={controlPlane}>
      <ButtonLink tone="primary" denied={denied.view} href={`${controlPlanePage(controlPlane)}/access`}>
        <SquareTerminal /> Connect
      </ButtonLink>
      <LinkedDialogButton opensAs="edit" denied={denied.edit} dialog={<EditDialog />}>
        <Pencil /> Edit
      </LinkedDialogButton>
      {namespace && (
        <ButtonLink denied={mayNotMove} href={withQuery('/migrations/move', { from: namespace, name })}>
          <ArrowRightLeft /> Move
        </ButtonLink>
      )}
      <FreezeButton />
      <LinkedDialogButton
        opensAs="delete"
        denied={deletion ? 'It is already being deleted.' : denied.delete}
        dialog={<DeleteDialog contents={contents} />}
      >
        <Trash2 /> Delete
      </LinkedDialogButton>
    </ControlPlaneContext>
  );
}
