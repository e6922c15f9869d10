import type { ReactNode } from 'react';
import type { PatchEffect } from '@/lib/schemas/blueprint-template';
import { Card } from '../ui/card';
import { Diff } from '../ui/diff';

export function PatchEffects({ patches }: { patches: PatchEffect[] }): ReactNode {
  if (patches.length === 0) return null;
  return (
    <Card title="What each patch did">
      {patches.map(({ patch, kind, diff }, index) => (
        <div key={patch} className="grid grid-cols-1 gap-1.5">
          <p className="wrap-anywhere">
            {index + 1}. <code className="font-semibold">{patch}</code>{' '}
            <span className="text-muted">on the {kind}</span>
          </p>
          {diff.some(({ sign }) => sign !== ' ') ? (
            <Diff label={`Effect of ${patch}`} lines={diff} />
          ) : (
            <p className="text-muted">It changed nothing.</p>
          )}
        </div>
      ))}
    </Card>
  );
}
