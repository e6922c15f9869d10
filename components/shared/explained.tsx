import type { ReactNode } from 'react';
import { explainReason } from '@/lib/operator/explain';

export function Explained({ reason }: { reason: string }): ReactNode {
  const { meaning, remedy } = explainReason(reason) ?? {};
  return (
    meaning && (
      <p>
        {meaning} <span className="text-muted">{remedy}</span>
      </p>
    )
  );
}
