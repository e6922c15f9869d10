'use client';

import clsx from 'clsx';
import { Folder, Plus } from 'lucide-react';
import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import { keyOf } from '@/lib/kube/object';
import { count, plural } from '@/lib/numbers';
import { controlPlanePage, tenantPath, withQuery } from '@/lib/paths';
import { validate } from '@/lib/schemas/validate';
import type { Details } from '@/lib/tenants/api';
import { detailsRequest, quotaRequest } from '@/lib/tenants/requests';
import { useCall } from '../api/client';
import { directWrite, write } from '../api/use-change';
import { ExpiryNote } from '../shared/expiry-note';
import { RowStatus } from '../shared/row-status';
import { Bar } from '../ui/bar';
import { ButtonLink } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';
import { TextField } from '../ui/field';
import { binder, check, fieldError } from '../ui/form';
import { Shortened } from '../ui/identifier';
import { EmptyState, Loaded } from '../ui/states';
import { AllowedClassesCard } from './allowed-classes';
import { Deletions } from './deletions';
import { QuotaField, quotaOf } from './fields';
import { useRefreshTenants, useTenant } from './queries';
import { SnapshotLimitCard } from './snapshot-limit';
import { TenantTree } from './tenant-tree';

export function Overview(): ReactNode {
  const { name, projects, objects, declaredBy } = useTenant();
  const shadowing = objects?.filter(({ shadows }) => shadows).length ?? 0;
  const see = <ButtonLink href={`${tenantPath(name)}/inheritance`}>See which</ButtonLink>;
  return (
    <>
      {declaredBy && (
        <Callout tone={declaredBy.fault ? 'warn' : 'info'} title={`Declared in the Organisation ${declaredBy.name}`}>
          {declaredBy.fault
            ? `Part of it cannot be applied. ${declaredBy.fault}`
            : 'What that object declares is changed there, by a platform admin. Owners can add projects and members of their own.'}
        </Callout>
      )}
      {shadowing > 0 && (
        <Callout tone="warn" action={see}>
          It has {plural(shadowing, 'object')} of its own shadowing a parent&apos;s.
        </Callout>
      )}
      <ControlPlanesCard />
      <div className="grid grid-cols-1 gap-4 lg:grid-cols-2">
        <Quota />
        <DetailsCard />
      </div>
      <div className="grid grid-cols-1 gap-4 lg:grid-cols-2">
        <AllowedClassesCard />
        <SnapshotLimitCard />
      </div>
      <Deletions under={name} />
      <Card title="Projects" flush>
        {projects.length > 0 ? (
          <TenantTree tenants={projects} />
        ) : (
          <EmptyState icon={Folder} title="No projects">
            A project is a tenant that inherits these members, and takes a share of this quota.
          </EmptyState>
        )}
      </Card>
    </>
  );
}

function Quota(): ReactNode {
  const { quota, own, shares, limitedBy, quotaEnforced, denied } = useTenant();
  const room = Math.max(0, (quota ?? 0) - own - shares);
  const free = Math.max(0, Math.min(room, (limitedBy?.limit ?? Infinity) - own));
  const parts: [number, string, string][] = [
    [own, 'bg-accent', 'used here'],
    [shares, 'bg-accent/40', 'held by projects'],
    [free, 'bg-line', 'free'],
  ];
  if (free < room) parts.splice(2, 0, [room - free, 'bg-warn/40', 'out of reach']);
  const action = (
    <DialogButton denied={denied.quota} dialog={<QuotaDialog />}>
      Change quota
    </DialogButton>
  );
  return (
    <Card title="Quota" action={action}>
      {quota !== null && own + shares > quota && (
        <Callout tone="warn">
          It and its projects hold {own + shares - quota} more than its quota. Lower a project&apos;s quota, or raise
          this one.
        </Callout>
      )}
      {quota === null ? (
        <p className="text-muted">{limitedBy ? 'Planedeck sets' : 'There is'} no limit on its control planes.</p>
      ) : (
        <div className="grid gap-2.5 tabular-nums">
          <p className="font-medium">{plural(quota, 'control plane')}</p>
          <Bar parts={parts.map(([amount, colour]) => [amount, colour])} of={quota} className="h-2" />
          <ul className="flex flex-wrap gap-x-4 text-muted">
            {parts.map(([amount, colour, words]) => (
              <li key={words} className="flex items-center gap-1.5">
                <span aria-hidden className={clsx('size-2 rounded-full', colour)} />
                {count(amount)} {words}
              </li>
            ))}
          </ul>
        </div>
      )}
      {limitedBy && (
        <Callout tone="warn">
          The ResourceQuota <code>{limitedBy.name}</code>, which Planedeck does not manage, allows this tenant only{' '}
          {plural(limitedBy.limit, 'control plane')}.
        </Callout>
      )}
      {!quotaEnforced && (
        <Callout tone="warn">
          Its ResourceQuota does not match this yet. That waits for kube-controller-manager, and for any tenant in the
          organisation that is over its own.
        </Callout>
      )}
    </Card>
  );
}

function QuotaDialog(): ReactNode {
  const { name, parent, quota } = useTenant();
  // Until it is edited the field follows the tenant, so that saving cannot undo what someone else has set meanwhile.
  const [edited, setText] = useState<string>();
  const text = edited ?? quota?.toString() ?? '';
  const request = check(() => validate(quotaRequest, { quota: quotaOf(text) ?? null }));
  return (
    <ChangeDialog
      title={`Quota of ${name}`}
      change={request.value && write('PATCH /tenants/{name}', { params: { name }, body: request.value })}
      fileName={`${name}-quota.yaml`}
      isConfirmed={() => edited !== undefined}
      onDone={useRefreshTenants()}
    >
      <QuotaField
        value={text}
        onChange={setText}
        usual={null}
        parent={parent}
        error={fieldError(request.error, 'quota')}
      />
    </ChangeDialog>
  );
}

const SHOWN = 10;

/** Its own and its projects', with those that need attention first. */
function ControlPlanesCard(): ReactNode {
  const { name, denied } = useTenant();
  const fleet = useCall('GET /control-planes', { query: { organisation: name, sort: 'status', limit: SHOWN } });
  const action = (
    <ButtonLink href={withQuery('/control-planes/new', { namespace: name })} denied={denied.createControlPlane}>
      <Plus /> New control plane
    </ButtonLink>
  );
  return (
    <Card title="Control planes" action={action} flush>
      <Loaded query={fleet}>
        {({ items, total }) =>
          total === 0 ? (
            <EmptyState title="No control planes yet" aboutFleet />
          ) : (
            <ul className="divide-y">
              {items.map((row) => (
                <li
                  key={keyOf(row)}
                  className="grid min-h-10 grid-cols-[minmax(0,1fr)_auto] items-center gap-x-3 px-4 sm:grid-cols-[minmax(0,1fr)_12rem_8rem]"
                >
                  <Link
                    href={controlPlanePage(row)}
                    prefetch={false}
                    className="flex min-w-0 rounded py-1 font-medium hover:text-accent"
                  >
                    <Shortened value={row.namespace === name ? row.name : keyOf(row)} />
                  </Link>
                  <RowStatus {...row} />
                  <span className="truncate text-muted max-sm:hidden">
                    {row.protected ? 'Protected' : <ExpiryNote {...row} />}
                  </span>
                </li>
              ))}
              <li className="px-4 py-2.5">
                <Link href={withQuery('/control-planes', { organisation: name })} prefetch={false} className="link">
                  {total > SHOWN ? `List all ${count(total)}` : 'Filter, select or export these'}
                </Link>
              </li>
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}

function DetailsCard(): ReactNode {
  const { displayName, contact, costCentre, inherited, denied } = useTenant();
  const shown = (own: string | undefined, above?: string): ReactNode =>
    own ?? <span className="text-muted">{above ? `${above}, from above` : 'None'}</span>;
  const action = (
    <DialogButton denied={denied.details} dialog={<DetailsDialog />}>
      Edit details
    </DialogButton>
  );
  return (
    <Card title="Details" action={action}>
      <Facts
        facts={{
          'Display name': shown(displayName),
          Contact: shown(contact, inherited.contact),
          'Cost centre': shown(costCentre, inherited.costCentre),
        }}
      />
    </Card>
  );
}

function DetailsDialog(): ReactNode {
  const { name, displayName = '', contact = '', costCentre = '' } = useTenant();
  // Only what was edited is sent, so that the form cannot undo what someone else has set meanwhile.
  const [edited, setEdited] = useState<Details>({});
  const values = { displayName, contact, costCentre, ...edited };
  const request = check(() => validate(detailsRequest, values));
  const bind = binder(values, (changes) => setEdited({ ...edited, ...changes }), request.error);
  const change = directWrite('PATCH /tenants/{name}/details', { params: { name }, body: edited });
  return (
    <ChangeDialog title={`Details of ${name}`} change={request.error ? undefined : change} onDone={useRefreshTenants()}>
      <TextField label="Display name" {...bind('displayName')} />
      <TextField
        label="Contact"
        hint="The members of its projects are sent here when their quota is full."
        {...bind('contact')}
      />
      <TextField
        label="Cost centre"
        hint="Usage is summed by it, and it is in the CSV exports."
        {...bind('costCentre')}
      />
    </ChangeDialog>
  );
}
