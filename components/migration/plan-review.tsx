import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Download, Play, RefreshCw } from 'lucide-react';
import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import type { CallInput, Route } from '@/lib/contract/client';
import type { PlanView } from '@/lib/migration/api';
import { plural } from '@/lib/numbers';
import { migrationPath } from '@/lib/paths';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { listSome } from '@/lib/text';
import { call, callKey, plan } from '../api/client';
import { useWriteDenial } from '../api/denials';
import { ON_DEMAND } from '../api/queries';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { ConfirmDialog } from '../ui/confirm-dialog';
import { DialogButton } from '../ui/dialog-button';
import { download } from '../ui/download';
import { Checkbox } from '../ui/field';
import { Loaded } from '../ui/states';
import { IssueNotice, type ActionFor } from './issue-notice';
import { AccessTable, ChangesTable } from './plan-tables';

type Planned<R extends Route> = { route: R; body: CallInput<R>['body'] };

type Props = (Planned<'POST /migrations'> | Planned<'POST /moves'>) & {
  verb: 'migrate' | 'move';
  consequences: string;
  downloads?: ReactNode;
  actionFor?: ActionFor;
};

export function PlanReview(props: Props): ReactNode {
  const { route, body } = props;
  const query = useQuery({
    queryKey: callKey(route, { body }),
    queryFn: ({ signal }) => plan(route, { body }, signal),
    ...ON_DEMAND,
    // Leaving a field asks for a new plan, and the click that left it must still find its button.
    placeholderData: keepPreviousData,
  });
  const recheck = (
    <Button disabled={query.isFetching} onClick={() => void query.refetch()}>
      <RefreshCw /> Check again
    </Button>
  );
  return (
    <Loaded query={query}>
      {(plan) => <Plan {...props} plan={plan} isCurrent={!query.isPlaceholderData} recheck={recheck} />}
    </Loaded>
  );
}

function Plan(props: Props & { plan: PlanView; isCurrent: boolean; recheck: ReactNode }): ReactNode {
  const { plan, isCurrent, route, body, verb, consequences, downloads, actionFor, recheck } = props;
  const { blockers, warnings, changes, newNamespaces, routing } = plan;
  const [acknowledged, setAcknowledged] = useState<string[]>([]);
  const router = useRouter();
  async function start(): Promise<void> {
    const { id } = await call(route, { body: { ...body, fingerprint: plan.fingerprint, acknowledge: acknowledged } });
    router.push(migrationPath(id));
  }
  const standing = blockers.filter(({ code }) => !acknowledged.includes(code));
  const blocked = isCurrent && standing.length > 0 ? `Resolve ${plural(standing.length, 'blocker')} first.` : null;
  const denied = useWriteDenial() ?? blocked;
  const subject = plural(changes.filter(({ kind }) => kind === CONTROL_PLANES.kind).length, 'control plane');
  const title = `${verb === 'move' ? 'Move' : 'Migrate'} ${subject}`;
  const toggle = (code: string): void =>
    setAcknowledged(
      acknowledged.includes(code) ? acknowledged.filter((other) => other !== code) : [...acknowledged, code],
    );
  const listed = (items: string[]): ReactNode => (items.length > 0 ? <code>{listSome(items, 12)}</code> : undefined);

  const actions = (
    <div className="flex flex-wrap gap-2">
      {recheck}
      <Button onClick={() => download('plan.json', JSON.stringify(plan, null, 2), 'application/json')}>
        <Download /> Plan
      </Button>
      {downloads}
      <DialogButton
        tone="primary"
        denied={denied}
        dialog={
          <ConfirmDialog
            title={title}
            name={verb}
            verb="Start"
            act={start}
            waiting={!isCurrent}
            blocked={blocked !== null}
          >
            {!isCurrent && <Callout tone="info">The plan is being made again with your change.</Callout>}
            {blocked && <Callout tone="bad">{blocked}</Callout>}
            <p>{consequences}</p>
          </ConfirmDialog>
        }
      >
        <Play /> {title}
      </DialogButton>
    </div>
  );
  return (
    <>
      <Card
        title={
          isCurrent ? `${plural(blockers.length, 'blocker')}, ${plural(warnings.length, 'warning')}` : 'Planning again…'
        }
        action={actions}
      >
        {blockers.map((issue) => (
          <IssueNotice key={issue.code} issue={issue} tone="bad">
            {issue.acknowledgeable && (
              <Checkbox value={acknowledged.includes(issue.code)} onChange={() => toggle(issue.code)}>
                I acknowledge this, and the journal will record that I did.
              </Checkbox>
            )}
          </IssueNotice>
        ))}
        {warnings.map((issue) => (
          <IssueNotice key={issue.code} issue={issue} tone="warn" actionFor={actionFor} />
        ))}
        <Facts
          facts={{
            'Also created': listed([...newNamespaces.map((name) => `Namespace ${name}`), ...routing.added]),
            Removed: listed(routing.removed),
          }}
        />
      </Card>
      <ChangesTable changes={changes} />
      <AccessTable access={plan.access} />
    </>
  );
}
