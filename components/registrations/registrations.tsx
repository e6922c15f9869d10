'use client';

import { Cable, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { RegistrationView } from '@/lib/control-planes/api';
import { call, useCall } from '../api/client';
import { useControlPlane } from '../shared/control-plane-context';
import { Explained } from '../shared/explained';
import { Button } from '../ui/button';
import { Card, Facts } from '../ui/card';
import { ConfirmDialog } from '../ui/confirm-dialog';
import { Identifier } from '../ui/identifier';
import { Problems } from '../ui/problems';
import { EmptyState, Loaded } from '../ui/states';
import { StatusBadge } from '../ui/status';
import { useRouteRef } from '../ui/use-route-ref';
import { RegistrationDialog } from './registration-dialog';

export function Registrations(): ReactNode {
  const { denied } = useControlPlane();
  const registrations = useCall(`GET ${CP}/{name}/registrations`, { params: useRouteRef() });
  const [adding, setAdding] = useState(false);
  const add = (
    <Button denied={denied.addRegistration} onClick={() => setAdding(true)}>
      <Plus /> Add a Registration
    </Button>
  );
  return (
    <Card title="Registrations" action={add} flush>
      <Loaded query={registrations}>
        {({ items }) =>
          items.length === 0 ? (
            <EmptyState icon={Cable} title="No Registrations">
              A Registration attaches controllers, a scheduler or workloads to this control plane.
            </EmptyState>
          ) : (
            <ul className="divide-y">
              {items.map((registration) => (
                <RegistrationRow key={registration.name} registration={registration} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {adding && <RegistrationDialog onClose={() => setAdding(false)} />}
    </Card>
  );
}

function RegistrationRow({ registration }: { registration: RegistrationView }): ReactNode {
  const controlPlane = useControlPlane();
  const [open, setOpen] = useState<'edit' | 'remove'>();
  const close = (): void => setOpen(undefined);
  const { name, ready, reason, services = [], mode, resolvedEndpoint, resolvedSecret, problems } = registration;
  return (
    <li className="grid grid-cols-1 gap-3 p-4">
      <div className="flex flex-wrap items-center gap-2">
        <h3 className="min-w-0 font-medium">
          <Identifier value={name} />
        </h3>
        <StatusBadge status={ready ? 'ready' : problems.length > 0 ? 'failing' : 'pending'} />
        <span className="ml-auto flex gap-1">
          <Button
            tone="quiet"
            aria-label={`Edit ${name}`}
            denied={controlPlane.denied.editRegistration}
            onClick={() => setOpen('edit')}
          >
            Edit
          </Button>
          <Button
            tone="quiet"
            aria-label={`Remove ${name}`}
            denied={controlPlane.denied.removeRegistration}
            onClick={() => setOpen('remove')}
          >
            Remove
          </Button>
        </span>
      </div>
      {!ready && <Explained reason={reason} />}
      <Problems problems={problems} />
      <Facts
        facts={{
          Services: services.join(', ') || undefined,
          Mode: mode,
          Endpoint: resolvedEndpoint && <Identifier value={resolvedEndpoint} />,
          Secret: resolvedSecret && (
            <Identifier value={[resolvedSecret.namespace, resolvedSecret.name].filter(Boolean).join('/')} />
          ),
        }}
      />
      {open === 'edit' && <RegistrationDialog registration={registration} onClose={close} />}
      {open === 'remove' && (
        <ConfirmDialog
          title={`Remove ${name}`}
          name={name}
          verb="Remove"
          act={() =>
            call(`DELETE ${CP}/{name}/registrations/{registration}`, {
              params: { ...controlPlane, registration: name },
            })
          }
          onClose={close}
        >
          <p>
            Whatever this Registration attaches will stop serving the control plane. The control plane and its data
            stay.
          </p>
        </ConfirmDialog>
      )}
    </li>
  );
}
