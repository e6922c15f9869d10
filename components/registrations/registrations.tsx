'use client';

import { Cable, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { RegistrationView } from '@/lib/control-planes/api';
import { useCall } from '../api/client';
import { directWrite } from '../api/use-change';
import { useControlPlane } from '../shared/control-plane-context';
import { Explained } from '../shared/explained';
import { Card, Facts } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';
import { Identifier } from '../ui/identifier';
import { Problems } from '../ui/problems';
import { EmptyState, Loaded } from '../ui/states';
import { StatusBadge } from '../ui/status';
import { useRouteRef } from '../ui/use-url-state';
import { RegistrationDialog } from './registration-dialog';

export function Registrations(): ReactNode {
  const { denied } = useControlPlane();
  const registrations = useCall(`GET ${CP}/{name}/registrations`, { params: useRouteRef() });
  const add = (
    <DialogButton denied={denied.addRegistration} dialog={<RegistrationDialog />}>
      <Plus /> Add a Registration
    </DialogButton>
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
    </Card>
  );
}

function RegistrationRow({ registration }: { registration: RegistrationView }): ReactNode {
  const controlPlane = useControlPlane();
  const { name, ready, reason, services = [], mode, resolvedEndpoint, resolvedSecret, problems } = registration;
  return (
    <li className="grid grid-cols-1 gap-3 p-4">
      <div className="flex flex-wrap items-center gap-2">
        <h3 className="min-w-0 font-medium">
          <Identifier value={name} />
        </h3>
        <StatusBadge status={ready ? 'ready' : problems.some(({ blocking }) => blocking) ? 'failing' : 'pending'} />
        <span className="ml-auto flex gap-1">
          <DialogButton
            tone="quiet"
            aria-label={`Edit ${name}`}
            denied={controlPlane.denied.editRegistration}
            dialog={<RegistrationDialog registration={registration} />}
          >
            Edit
          </DialogButton>
          <DialogButton
            tone="quiet"
            aria-label={`Remove ${name}`}
            denied={controlPlane.denied.removeRegistration}
            dialog={
              <ChangeDialog
                title={`Remove ${name}`}
                name={name}
                verb="Remove"
                change={directWrite(`DELETE ${CP}/{name}/registrations/{registration}`, {
                  params: { ...controlPlane, registration: name },
                })}
              >
                <p>
                  Whatever this Registration attaches will stop serving the control plane. The control plane and its
                  data stay.
                </p>
              </ChangeDialog>
            }
          >
            Remove
          </DialogButton>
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
    </li>
  );
}
