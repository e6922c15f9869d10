import Link from 'next/link';
import type { ReactNode } from 'react';
import type { Usage } from '@/lib/fleet/api';
import { keyOf, type Ref } from '@/lib/kube/object';
import { count } from '@/lib/numbers';
import { controlPlanePage } from '@/lib/paths';

interface Props<User> {
  usage: Usage<User>;
  limit?: number;
  beside?(user: User): ReactNode;
}

export function UsageList<User extends Ref>({ usage: { items, total }, limit, beside }: Props<User>): ReactNode {
  const shown = items.slice(0, limit);
  if (total === 0) return <p className="text-muted">No control plane that you can see.</p>;
  return (
    <ul className="grid grid-cols-1 gap-1">
      {shown.map((user) => (
        <li key={keyOf(user)} className="flex flex-wrap items-baseline gap-x-2">
          <Link href={controlPlanePage(user)} className="font-mono wrap-anywhere link">
            {keyOf(user)}
          </Link>
          {beside?.(user)}
        </li>
      ))}
      {total > shown.length && <li className="text-muted">and {count(total - shown.length)} more</li>}
    </ul>
  );
}
