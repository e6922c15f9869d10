import type { ReactNode } from 'react';
import type { Issue, PlanIssues } from '@/lib/migration/api';
import { count } from '@/lib/numbers';
import { Callout } from '../ui/callout';
import { Checkbox } from '../ui/field';

const SUBJECTS_SHOWN = 8;

/** Something to offer for some of an issue's subjects, which `label` names. */
export type ActionFor = (issue: Issue, subjects: string[], label: string) => ReactNode;

interface Props {
  issue: Issue;
  tone: 'bad' | 'warn';
  actionFor?: ActionFor;
  children?: ReactNode;
}

interface IssuesProps extends PlanIssues {
  acknowledged: string[];
  onAcknowledge(codes: string[]): void;
  actionFor?: ActionFor;
}

/** A plan's blockers and warnings, with a checkbox on each blocker that the admin can acknowledge. */
export function Issues({ blockers, warnings, acknowledged, onAcknowledge, actionFor }: IssuesProps): ReactNode {
  const checkbox = ({ code }: Issue): ReactNode => (
    <Checkbox
      value={acknowledged.includes(code)}
      onChange={(isTicked) =>
        onAcknowledge(isTicked ? [...acknowledged, code] : acknowledged.filter((each) => each !== code))
      }
    >
      I acknowledge this, and the journal will record that I did.
    </Checkbox>
  );
  return (
    <>
      {blockers.map((issue) => (
        <IssueNotice key={issue.code + issue.message} issue={issue} tone="bad">
          {issue.acknowledgeable && checkbox(issue)}
        </IssueNotice>
      ))}
      {warnings.map((issue) => (
        <IssueNotice key={issue.code} issue={issue} tone="warn" actionFor={actionFor}>
          {acknowledged.includes(issue.code) && checkbox(issue)}
        </IssueNotice>
      ))}
    </>
  );
}

function IssueNotice({ issue, tone, actionFor, children }: Props): ReactNode {
  const { message, remedy, subjects } = issue;
  const rest = subjects.length - SUBJECTS_SHOWN;
  return (
    <Callout tone={tone} title={message}>
      <div className="grid gap-1.5">
        <ul className="grid gap-1 font-mono text-xs">
          {subjects.slice(0, SUBJECTS_SHOWN).map((subject) => (
            <li key={subject}>
              {subject} {actionFor?.(issue, [subject], subject)}
            </li>
          ))}
          {rest > 0 && <li className="font-sans">and {count(rest)} more</li>}
        </ul>
        <p className="text-muted">
          {remedy} {subjects.length > 1 && actionFor?.(issue, subjects, 'all')}
        </p>
        {children}
      </div>
    </Callout>
  );
}
