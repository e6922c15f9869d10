import Link from 'next/link';
import type { ReactNode } from 'react';
import { EmptyState } from '@/components/ui/states';

export default function NotFound(): ReactNode {
  return (
    <main className="grid min-h-dvh place-items-center">
      <EmptyState title="There is no such page">
        <Link href="/control-planes" className="link">
          Go to the fleet
        </Link>
      </EmptyState>
    </main>
  );
}
