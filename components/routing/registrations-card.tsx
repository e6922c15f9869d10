import type { ReactNode } from 'react';
import type { RegistrationRouting, Target } from '@/lib/operator/api';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { Identifier } from '../ui/identifier';
import { UrlText } from './url-text';

export function RegistrationsCard({ registrations }: { registrations: RegistrationRouting[] | null }): ReactNode {
  return (
    <Card title="Registrations">
      {registrations === null && (
        <p className="text-muted">You need the permission &quot;list&quot; on Registrations.</p>
      )}
      {registrations?.length === 0 && <p className="text-muted">Nothing is registered with this control plane.</p>}
      {registrations?.map(({ name, source, resolved, current, stale }) => (
        <div key={name} className="grid grid-cols-1 gap-2">
          <h3 className="font-medium">
            <Identifier value={name} />
          </h3>
          <Facts facts={{ ...factsOf(resolved), From: source }} />
          {stale && (
            <Callout tone="warn" title="Stale: edit it, and the operator resolves it to this">
              <Facts facts={factsOf(current)} />
            </Callout>
          )}
        </div>
      ))}
    </Card>
  );
}

function factsOf({ endpoint, secret }: Target): Record<string, ReactNode> {
  return {
    Endpoint: endpoint ? <UrlText url={endpoint} /> : undefined,
    Secret: secret ? <Identifier value={secret} /> : undefined,
  };
}
