import type { ReactNode } from 'react';
import type { Cause } from '@/lib/routing/causes';
import { Callout } from '../ui/callout';

export function Causes({ causes = [] }: { causes?: Cause[] }): ReactNode {
  return causes.map(({ id, message, fix }) => (
    <Callout key={id} tone="bad" title={message}>
      <span className="text-muted">For a platform admin:</span> {fix}
    </Callout>
  ));
}
