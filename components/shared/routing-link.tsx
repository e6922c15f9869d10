import Link from 'next/link';
import type { ReactNode } from 'react';
import { controlPlanePage } from '@/lib/paths';
import { keyOf, type Ref } from '@/lib/kube/object';
import { Shortened } from '../ui/identifier';

export function RoutingLink({ to }: { to: Ref }): ReactNode {
  return (
    <Link
      href={`${controlPlanePage(to)}/routing`}
      prefetch={false}
      className="inline-flex max-w-full min-w-0 rounded py-0.5 font-medium text-accent hover:underline"
    >
      <Shortened value={keyOf(to)} />
    </Link>
  );
}
