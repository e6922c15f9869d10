import type { ReactNode } from 'react';
import type { Issue } from '@/lib/migration/api';
import { count } from '@/lib/numbers';
import { Callout } from '../ui/callout';

const SUBJECTS_SHOWN = 8;

/** Something to offer for some of an issue's subjects, which `label` names. */
export type ActionFor = (issue: Issue, subjects: string[], label: string) => ReactNode;

interface Props {
  issue: Issue;
  tone: 'bad' | 'warn';
  actionFor?: ActionFor;
  children?: ReactNode;
}

export function IssueNotice({ issue, tone, actionFor, children }: Props): ReactNode {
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
          {rest > 0 && <li className="font-sans">and {count(rest)} more, which the downloaded plan lists</li>}
        </ul>
        <p className="text-muted">
          {remedy} {subjects.length > 1 && actionFor?.(issue, subjects, 'all')}
        </p>
        {children}
      </div>
    </Callout>
  );
}
