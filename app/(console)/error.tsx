'use client';

import type { ReactNode } from 'react';
import { ErrorState } from '@/components/ui/states';

export default function PageError({ error, reset }: { error: Error; reset(): void }): ReactNode {
  return <ErrorState error={error} retry={reset} />;
}
