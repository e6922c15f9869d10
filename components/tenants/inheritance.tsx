'use client';

import { Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { EmptyState } from '../ui/states';
import { useTenant } from './queries';
import { Verdicts } from './verdicts';

export function Inheritance(): ReactNode {
  const { name, objects, hnc } = useTenant();
  return (
    <>
      {hnc && (
        <Callout tone="info">This namespace is in HNC&apos;s tree, so Planedeck leaves propagation to HNC.</Callout>
      )}
      <Card title="Roles and RoleBindings" flush>
        {!objects ? (
          <EmptyState icon={Lock} title="You do not have access">
            You need the permission &quot;list&quot; on rolebindings in {name}.
          </EmptyState>
        ) : objects.length === 0 ? (
          <EmptyState title="It has none, and inherits none" />
        ) : (
          <Verdicts objects={objects} tenant={name} />
        )}
      </Card>
    </>
  );
}
