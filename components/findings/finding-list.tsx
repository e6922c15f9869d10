import { Wrench } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { FindingView } from '@/lib/findings/api';
import type { Fix } from '@/lib/findings/finding';
import { keyOf, type Ref } from '@/lib/kube/object';
import { write } from '../api/use-change';
import { RoutingLink } from '../shared/routing-link';
import { SeverityBadge } from '../shared/severity';
import { Button } from '../ui/button';
import { Facts } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { CloseDialog } from '../ui/dialog-button';
import { Identifier } from '../ui/identifier';

const FIX_TEXTS: Record<Fix, { action: string; effect: string }> = {
  'pin-path': {
    action: 'Pin the path',
    effect: 'This writes down the cluster path that it already has. Its URL and its data stay as they are.',
  },
  'add-grant': {
    action: 'Add the grant',
    effect: "This lets routes in its namespace reach the shared API server's Service, and nothing else.",
  },
  'recreate-route': {
    action: 'Recreate the route',
    effect: 'This sends its hostname to its own cluster path again, with a rule that lets the join URL work.',
  },
};

export function FindingList({ findings, hideSubject }: { findings: FindingView[]; hideSubject?: boolean }): ReactNode {
  // Held here and not in the row, which goes as soon as the fix has worked.
  const [fixing, setFixing] = useState<ReactNode>();
  return (
    <>
      <ul className="divide-y">
        {findings.map((finding) => (
          <FindingRow
            key={[finding.code, finding.kind, keyOf(finding), finding.clusterPath].join(' ')}
            finding={finding}
            hideSubject={hideSubject}
            onFix={(fix) => setFixing(<FixDialog {...finding} fix={fix} />)}
          />
        ))}
      </ul>
      <CloseDialog value={() => setFixing(undefined)}>{fixing}</CloseDialog>
    </>
  );
}

function FixDialog({ namespace, name, fix }: Ref & { fix: Fix }): ReactNode {
  const { action, effect } = FIX_TEXTS[fix];
  const change = write(`POST ${CP}/{name}/fixes/{fix}`, { params: { namespace, name, fix } });
  return (
    <ChangeDialog title={`${action} for ${name}`} verb="Apply" change={change} fileName={`${name}-${fix}.yaml`}>
      {() => <p>{effect}</p>}
    </ChangeDialog>
  );
}

type RowProps = { finding: FindingView; hideSubject?: boolean; onFix(fix: Fix): void };

function FindingRow({ finding, hideSubject, onFix }: RowProps): ReactNode {
  const { severity, code, kind, message, risk, remedy, others, fix, fixDenied } = finding;
  return (
    <li className="grid grid-cols-1 gap-2 px-4 py-3">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <span className="flex w-24">
          <SeverityBadge severity={severity} />
        </span>
        <span className="font-mono font-semibold">{code}</span>
        {!hideSubject &&
          (kind === 'ControlPlane' ? <RoutingLink to={finding} /> : <Identifier value={keyOf(finding)} />)}
        {fix && (
          <span className="ml-auto">
            <Button denied={fixDenied} onClick={() => onFix(fix)}>
              <Wrench /> {FIX_TEXTS[fix].action}
            </Button>
          </span>
        )}
      </div>
      <Facts
        facts={{
          Found: message,
          ...(others && { With: <span className="font-mono">{others.join(', ')}</span> }),
          Risk: risk,
          Fix: remedy,
        }}
      />
    </li>
  );
}
