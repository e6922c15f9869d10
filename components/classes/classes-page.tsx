'use client';

import clsx from 'clsx';
import { Pencil, Plus, Trash2 } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { blueprintPage } from '@/lib/blueprints/kinds';
import type { ClassDetail, ClassList } from '@/lib/classes/api';
import { classForm } from '@/lib/classes/form';
import { previewHostname } from '@/lib/classes/rules';
import { keyOf } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import { withQuery } from '@/lib/paths';
import { describeSchedule } from '@/lib/schemas/lifetime';
import { formatSize } from '@/lib/snapshots/size';
import { useCall } from '../api/client';
import { directWrite } from '../api/use-change';
import { Page } from '../shared/page';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';
import { Checkbox } from '../ui/field';
import { EmptyState, Loaded } from '../ui/states';
import { UsageList } from '../ui/usage-list';
import { useUrlState } from '../ui/use-url-state';
import { AddonNames } from './class-addons';
import { ClassDialog } from './class-dialog';

export function ClassesPage(): ReactNode {
  const query = useCall('GET /classes', {});
  const [{ compare }, setView] = useUrlState<'compare'>();
  const chosen = compare?.split(',') ?? [];
  const toggle = (name: string): void =>
    setView({ compare: (chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name]).join() });

  return (
    <Page
      title="Classes"
      description="The platform's policies: what a control plane may hold, how long it lives, what deletion does, and how it is reached."
      actions={
        <DialogButton tone="primary" disabled={!query.data} denied={query.data?.denied.create} dialog={<ClassDialog />}>
          <Plus /> New class
        </DialogButton>
      }
    >
      <Loaded query={query}>
        {({ items, denied, required, defaultClass }) => {
          const compared = items.filter(({ name }) => chosen.includes(name));
          if (items.length === 0) return <EmptyState title="There is no class that you can see" aboutFleet />;
          return (
            <>
              {required && !defaultClass && (
                <Callout tone="info">
                  {items.some((item) => item.default)
                    ? 'More than one class is marked as the default'
                    : 'Classes set limits and none is the default'}
                  , so a new control plane that names no class is refused.
                </Callout>
              )}
              <div className="grid grid-cols-1 gap-4 lg:grid-cols-2 2xl:grid-cols-3">
                {items.map((item) => (
                  <ClassCard key={item.name} item={item} denied={denied}>
                    <Checkbox
                      aria-label={`Compare ${item.name}`}
                      value={chosen.includes(item.name)}
                      onChange={() => toggle(item.name)}
                    >
                      Compare
                    </Checkbox>
                  </ClassCard>
                ))}
              </div>
              {compared.length > 0 && <Comparison classes={compared} />}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

type CardProps = Pick<ClassList, 'denied'> & { item: ClassDetail; children: ReactNode };

function ClassCard({ item, denied, children }: CardProps): ReactNode {
  const { name, users, blueprints, hostnameTemplate } = item;
  const settings = settingsOf(item);
  const hostname = hostnameTemplate === undefined ? undefined : previewHostname(hostnameTemplate);
  const inUse = users.total > 0 ? `It is in use by ${plural(users.total, 'control plane')}.` : null;
  const blueprintLinks = blueprints.map((ref) => (
    <Link key={keyOf(ref)} href={blueprintPage(ref)} className="mr-3 font-mono link">
      {keyOf(ref)}
    </Link>
  ));
  const actions = (
    <div className="flex items-center gap-1">
      <span className="mr-2">{children}</span>
      <DialogButton tone="quiet" denied={denied.edit} dialog={<ClassDialog current={item} />}>
        <Pencil /> Edit
      </DialogButton>
      <DialogButton
        tone="quiet"
        denied={denied.delete ?? inUse}
        dialog={
          <ChangeDialog
            title={`Delete ${name}`}
            name={name}
            verb="Delete"
            change={directWrite('DELETE /classes/{name}', { params: item })}
          >
            <p>No new control plane will be able to use this class.</p>
            {item.default && (
              <Callout tone="warn">
                It is the default, so control planes that name no class will get none, or be refused.
              </Callout>
            )}
            {blueprints.length > 0 && (
              <Callout tone="warn">These blueprints name it, and will stop working: {blueprintLinks}</Callout>
            )}
          </ChangeDialog>
        }
      >
        <Trash2 /> Delete
      </DialogButton>
    </div>
  );

  return (
    <Card title={name} action={actions}>
      <Facts
        facts={{
          Default: settings.Default,
          'On deletion': settings['On deletion'],
          Lifetime: settings.Lifetime || undefined,
          Limits: settings.Limits || undefined,
          Controllers: settings.Controllers,
          Snapshots: settings.Snapshots || undefined,
          Modes: settings.Modes,
          Hostname: hostname && (
            <>
              <code>{hostnameTemplate}</code>
              <p className="text-xs text-muted">
                {'value' in hostname ? `team-a/dev gets ${hostname.value}` : `It ${hostname.fault}.`}
              </p>
            </>
          ),
          'Add-ons': item.spec.addons?.length ? <AddonNames names={item.spec.addons} /> : undefined,
          Blueprints: blueprints.length > 0 ? blueprintLinks : undefined,
          'Used by': (
            <>
              <UsageList usage={users} limit={3} />
              {users.total > 3 && (
                <Link href={withQuery('/control-planes', { class: name })} className="link">
                  See all {plural(users.total, 'control plane')}
                </Link>
              )}
            </>
          ),
        }}
      />
    </Card>
  );
}

function settingsOf({ spec, deletionPolicy, hostnameTemplate = '', ...limits }: ClassDetail): Record<string, string> {
  const form = classForm(spec, limits);
  const lifetimes = [
    form.defaultLifetime && `${form.defaultLifetime} by default`,
    form.maxLifetime && `at most ${form.maxLifetime}`,
    form.maxIdle && `expires after ${form.maxIdle} without use`,
  ];
  const { maxObjects, maxBytes, maxRequestRate } = limits;
  const usage = [
    maxObjects && plural(maxObjects, 'object'),
    maxBytes && formatSize(maxBytes),
    maxRequestRate && `${plural(maxRequestRate, 'request')} a second`,
  ];
  return {
    Default: form.default ? 'Yes, for control planes that name no class' : 'No',
    'On deletion': deletionPolicy + (form.allowDestroy ? '' : ', and never Destroy'),
    Lifetime: lifetimes.filter(Boolean).join(', '),
    Limits: usage.filter(Boolean).join(', '),
    Controllers: form.sleepAfter === 'never' ? 'Never sleep' : `Sleep after ${form.sleepAfter || '30m'} without use`,
    Snapshots: limits.snapshotSchedule ? describeSchedule(limits.snapshotSchedule) : '',
    Modes: form.modesAllowed.join(', ') || 'Any',
    Hostname: hostnameTemplate,
    Gateway: form.gateway,
    'API server': form.backend,
    'Add-ons': form.addons.join(', '),
    'Auth model': form.authModel,
    'Default role': form.defaultRole,
  };
}

function Comparison({ classes }: { classes: ClassDetail[] }): ReactNode {
  const columns = classes.map(settingsOf);
  const cell = 'min-w-36 px-4 py-2 text-left align-top wrap-anywhere';
  return (
    <Card title="Comparison" flush>
      <div tabIndex={0} role="group" aria-label="Settings side by side" className="overflow-x-auto">
        <table className="w-full">
          <thead>
            <tr>
              <td />
              {classes.map(({ name }) => (
                <th key={name} scope="col" className={clsx(cell, 'font-mono font-semibold')}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {Object.keys(columns[0] ?? {}).map((setting) => {
              const differs = new Set(columns.map((column) => column[setting])).size > 1;
              return (
                <tr key={setting} className={clsx('border-t', differs && 'bg-accent/6')}>
                  <th scope="row" className={clsx(cell, 'font-normal text-muted')}>
                    {setting} {differs && <span className="text-xs text-accent">differs</span>}
                  </th>
                  {columns.map((column, index) => (
                    <td key={index} className={cell}>
                      {column[setting] || <span className="text-muted">None</span>}
                    </td>
                  ))}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
