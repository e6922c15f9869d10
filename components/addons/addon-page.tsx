'use client';

import { Pencil, RotateCw, Trash2 } from 'lucide-react';
import Link from 'next/link';
import { useRouter } from 'next/navigation';
import type { ReactNode } from 'react';
import type { AddonDetail } from '@/lib/addons/api';
import { describeReach, objectName } from '@/lib/addons/summary';
import { keyOf } from '@/lib/kube/object';
import { count, plural } from '@/lib/numbers';
import { addonPage, controlPlanePage } from '@/lib/paths';
import { call, useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { useAction } from '../api/use-action';
import { directWrite, write } from '../api/use-change';
import { Page } from '../shared/page';
import { Button, ButtonLink } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';
import { PagedTable } from '../ui/paged-table';
import { Loaded, shownData } from '../ui/states';
import { useRouteRef } from '../ui/use-url-state';
import { AddonBadge, Counts, RolloutBadge } from './standing';

export function AddonPage(): ReactNode {
  const { name } = useRouteRef();
  const query = useCall('GET /addons/{name}', { params: { name } }, { refetchInterval: POLLED.refetchInterval });
  const shown = shownData(query);
  return (
    <Page
      trail={[{ name: 'Add-ons', href: '/addons' }]}
      title={name}
      beside={shown && <RolloutBadge addon={shown} />}
      actions={
        shown && (
          <>
            <ButtonLink href={`${addonPage(name)}/edit`} denied={shown.denied.edit}>
              <Pencil /> Edit
            </ButtonLink>
            <DialogButton denied={shown.denied.delete} dialog={<DeleteDialog addon={shown} />}>
              <Trash2 /> Delete
            </DialogButton>
          </>
        )
      }
    >
      <Loaded query={query}>
        {(addon) => (
          <>
            <Progress addon={addon} refresh={query.refetch} />
            <Targets title="Failed" targets={addon.failures} total={addon.failed} />
            <Targets title="Pending" targets={addon.waiting} total={addon.pending} />
            {addon.objects && (
              <Card flush>
                <PagedTable
                  rows={addon.objects}
                  keyOf={objectName}
                  empty="Planedeck has not read its objects"
                  columns={[
                    {
                      title: plural(addon.objects.length, 'object'),
                      className: 'wrap-anywhere',
                      cell: (object) => (
                        <>
                          <span className="text-muted">{object.kind}</span> <code>{keyOf(object)}</code>
                        </>
                      ),
                    },
                  ]}
                />
              </Card>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Progress({ addon, refresh }: { addon: AddonDetail; refresh(): unknown }): ReactNode {
  const { name, rollout, failed, denied, managedBy } = addon;
  const retry = useAction({
    title: `Trying ${name} again`,
    mutationFn: () => call('POST /addons/{name}/resume', { params: { name }, body: {} }),
    onSuccess: () => refresh(),
  });
  const isStuck = rollout?.phase === 'Stopped' || rollout?.phase === 'Invalid';
  const waysOn = rollout && rollout.phase !== 'Invalid' && (isStuck || failed > 0) && (
    <span className="flex flex-wrap gap-2">
      <Button denied={denied.edit} disabled={retry.isPending} onClick={() => retry.mutate()}>
        <RotateCw /> Try again
      </Button>
      {isStuck && (
        <DialogButton denied={denied.edit} dialog={<SkipDialog addon={addon} onDone={refresh} />}>
          Go on without them
        </DialogButton>
      )}
    </span>
  );
  return (
    <Card title="Rollout">
      {rollout && (
        <Callout tone={isStuck ? 'bad' : failed > 0 ? 'warn' : 'info'} action={waysOn}>
          {rollout.message}
        </Callout>
      )}
      {retry.error && <Callout tone="bad">{retry.error.message}</Callout>}
      <Counts addon={addon} />
      <Facts
        facts={{
          Reaches: describeReach(addon),
          ...(rollout && rollout.wave > 0 && { 'Latest wave': count(rollout.wave) }),
          ...(managedBy && { Source: `${managedBy} applies it from Git, so change it there.` }),
        }}
      />
    </Card>
  );
}

interface TargetsProps {
  title: string;
  targets: AddonDetail['failures'];
  total: number;
}

function Targets({ title, targets, total }: TargetsProps): ReactNode {
  if (total === 0) return null;
  const all = plural(total, 'control plane');
  const cell = (target: (typeof targets)[number]): ReactNode => (
    <div className="grid gap-1 py-1 wrap-anywhere">
      <span className="flex flex-wrap items-baseline gap-x-3">
        <AddonBadge state={target.state} />
        <Link href={controlPlanePage(target)} prefetch={false} className="font-mono link">
          {keyOf(target)}
        </Link>
      </span>
      <p className="text-muted">{target.reason}</p>
    </div>
  );
  return (
    <Card title={title} flush>
      <PagedTable
        rows={targets}
        keyOf={keyOf}
        empty="No control plane"
        columns={[{ title: total > targets.length ? `The first ${count(targets.length)} of ${all}` : all, cell }]}
      />
    </Card>
  );
}

function SkipDialog({ addon: { name }, onDone }: { addon: AddonDetail; onDone(): unknown }): ReactNode {
  return (
    <ChangeDialog
      title={`Go on with ${name}`}
      verb="Go on"
      change={directWrite('POST /addons/{name}/resume', { params: { name }, body: { skipFailed: true } })}
      onDone={onDone}
    >
      <p>
        The next wave starts without the control planes that have failed. If the fault is in the add-on, it will reach
        more of the fleet, so read their reasons first.
      </p>
    </ChangeDialog>
  );
}

function DeleteDialog({ addon: { name, classes } }: { addon: AddonDetail }): ReactNode {
  const router = useRouter();
  return (
    <ChangeDialog
      title={`Delete ${name}`}
      name={name}
      verb="Delete"
      change={write('DELETE /addons/{name}', { params: { name } })}
      onDone={() => router.push('/addons')}
    >
      {(change) => (
        <>
          {change && <p>It is removed from {plural(change.leaving, 'control plane')}.</p>}
          {classes.length > 0 && (
            <Callout tone="warn">
              These classes name it, and will each have a finding until you edit them: {classes.join(', ')}.
            </Callout>
          )}
        </>
      )}
    </ChangeDialog>
  );
}
