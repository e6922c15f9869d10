'use client';

import { Plus, TriangleAlert, Workflow } from 'lucide-react';
import { use, useRef, useState, type ReactNode } from 'react';
import type { Attempt, PipelineRemoval, PipelineView } from '@/lib/pipelines/api';
import { CI_SYSTEMS, systemOf } from '@/lib/pipelines/rule';
import { ROLE_ALLOWS } from '@/lib/rbac/roles';
import { useCall } from '../api/client';
import { write } from '../api/use-change';
import { EndAccessDialog, IncompleteUsage, isLasting } from '../shared/issued-access';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { CommandLine } from '../ui/command-line';
import { CloseDialog } from '../ui/dialog-button';
import { EmptyState, Loaded } from '../ui/states';
import { Tag } from '../ui/status';
import { RelativeTime } from '../ui/time';
import { PipelineDialog } from './pipeline-dialog';
import { useRefreshTenants, useTenant } from './queries';

/** A job's refusal on another replica sends this one no notice. */
const POLL_MS = 10_000;

export function Pipelines(): ReactNode {
  const { name } = useTenant();
  const list = useCall('GET /tenants/{name}/pipelines', { params: { name } }, { gcTime: 0, refetchInterval: POLL_MS });
  // Held here and not in the row, which goes as soon as its pipeline does.
  const [open, setOpen] = useState<ReactNode>();
  const add = list.data && (
    <Button denied={list.data.denied.add} onClick={() => setOpen(<PipelineDialog issuers={list.data.issuers} />)}>
      <Plus /> Add a pipeline
    </Button>
  );
  return (
    <Card title="Pipelines" action={add} flush>
      <Loaded query={list}>
        {({ items, audience, denied }) =>
          items.length === 0 ? (
            <EmptyState icon={Workflow} title="No pipelines">
              A pipeline lets the CI jobs of one repository sign in, with no stored secret. {denied.add}
            </EmptyState>
          ) : (
            <ul className="divide-y">
              {items.map((pipeline) => (
                <Row key={pipeline.user} pipeline={pipeline} audience={audience}>
                  <Button
                    tone="quiet"
                    aria-label={`Remove the pipeline ${pipeline.name}`}
                    denied={denied.remove}
                    onClick={() => setOpen(<RemoveDialog pipeline={pipeline.name} />)}
                  >
                    Remove
                  </Button>
                </Row>
              ))}
            </ul>
          )
        }
      </Loaded>
      <CloseDialog value={() => setOpen(undefined)}>{open}</CloseDialog>
    </Card>
  );
}

interface RowProps {
  pipeline: PipelineView;
  audience: string | null;
  children: ReactNode;
}

function Row({ pipeline, audience, children }: RowProps): ReactNode {
  const { name, role, issuer, claims, createdBy, createdAt, fault, lastRun, lastRefusal } = pipeline;
  const tenant = useTenant().name;
  const system = systemOf(issuer);
  return (
    <li className="grid grid-cols-1 gap-2 pt-1.5 pr-1.5 pb-3 pl-4 wrap-anywhere">
      <div className="flex items-center gap-x-2">
        <Workflow aria-hidden className="size-4 shrink-0 text-muted" strokeWidth={1.75} />
        <code className="min-w-0 font-medium">{name}</code>
        <span className="mr-auto ml-2 shrink-0 capitalize">{role ?? 'No role'}</span>
        {children}
      </div>
      <div className="grid grid-cols-1 gap-2 pr-2.5 md:pl-6">
        <p className="flex flex-wrap items-baseline gap-1.5">
          <span title={issuer}>Jobs from {system ? CI_SYSTEMS[system].title : <code>{issuer}</code>} with</span>
          {Object.entries(claims).map(([claim, value]) => (
            <Tag key={claim}>{`${claim}=${value}`}</Tag>
          ))}
        </p>
        {role && <p className="text-muted">They can {ROLE_ALLOWS[role]}.</p>}
        {fault ? (
          <Callout tone="bad">{fault}</Callout>
        ) : (
          audience && <CommandLine words={['planedeck', 'login', audience, '--pipeline', `${tenant}/${name}`]} />
        )}
        {lastRefusal && (
          <p className="flex gap-2">
            <TriangleAlert aria-hidden className="mt-0.5 size-4 shrink-0 text-warn" />
            <span className="min-w-0">
              Refused <Run {...lastRefusal} />. {lastRefusal.reason}
            </span>
          </p>
        )}
        <p className="text-xs text-muted">
          {lastRun ? (
            <>
              Last used by <Run {...lastRun} />.
            </>
          ) : (
            'No job has signed in yet.'
          )}{' '}
          Added by <code>{createdBy}</code>, <RelativeTime at={createdAt} />.
        </p>
      </div>
    </li>
  );
}

function Run({ run, source, at }: Attempt): ReactNode {
  return (
    <>
      the run <code>{run}</code> from <code>{source}</code>, <RelativeTime at={at} />
    </>
  );
}

function RemoveDialog({ pipeline }: { pipeline: string }): ReactNode {
  const { name } = useTenant();
  const refresh = useRefreshTenants();
  const [removal, setRemoval] = useState<PipelineRemoval>();
  const close = use(CloseDialog);
  const hasMore = useRef(false);

  function onDone(result: PipelineRemoval): void {
    hasMore.current = isLasting(result.holdings);
    if (hasMore.current) setRemoval(result);
    refresh();
  }

  if (removal)
    return (
      <EndAccessDialog title={`The pipeline ${pipeline} was removed`} holdings={removal.holdings}>
        <p>Its tokens have ended. What follows has not.</p>
      </EndAccessDialog>
    );
  return (
    <CloseDialog value={() => hasMore.current || close()}>
      <ChangeDialog
        title={`Remove the pipeline ${pipeline}`}
        name={pipeline}
        verb="Remove"
        change={write('DELETE /tenants/{name}/pipelines/{pipeline}', { params: { name, pipeline } })}
        onDone={onDone}
        below={(data) => (
          <>
            <p className="text-muted">Jobs that are running lose their access within 15 seconds, kubectl too.</p>
            {data?.holdings.incomplete && <IncompleteUsage />}
            {data && isLasting(data.holdings) && (
              <Callout tone="warn" title="Its jobs have made credentials inside control planes">
                Those do not end with the pipeline. The next step lists them.
              </Callout>
            )}
          </>
        )}
      />
    </CloseDialog>
  );
}
