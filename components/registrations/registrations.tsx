'use client';

import { Cable, CircleOff, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { RegistrationView } from '@/lib/control-planes/api';
import { MODE_IGNORED, removalOutcome } from '@/lib/control-planes/words';
import { useCall } from '../api/client';
import { directWrite } from '../api/use-change';
import { useControlPlane } from '../shared/control-plane-context';
import { Explained } from '../shared/explained';
import { ServiceBadge } from '../shared/service-badge';
import { Card, Facts } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';
import { Identifier } from '../ui/identifier';
import { Problems } from '../ui/problems';
import { EmptyState, Loaded } from '../ui/states';
import { Badge, StatusBadge } from '../ui/status';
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
            <EmptyState icon={Cable} title="No Registrations" aboutFleet>
              A Registration asks for controllers or a scheduler for this control plane.
            </EmptyState>
          ) : (
            <ul className="divide-y">
              {items.map((registration) => (
                <RegistrationRow
                  key={registration.name}
                  registration={registration}
                  others={items.filter((each) => each !== registration)}
                />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}

/** Green only while something provides every service that it asks for. */
function RegistrationBadge({ registration }: { registration: RegistrationView }): ReactNode {
  const { ready, problems, serviceStates } = registration;
  const lacking = serviceStates.filter(({ provided }) => !provided).map(({ state }) => state);
  if (lacking.includes('Failing') || (!ready && problems.some(({ blocking }) => blocking)))
    return <StatusBadge status="failing" />;
  if (ready && lacking.length === 0) return <StatusBadge status="ready" />;
  if (!ready || lacking.every((state) => state === 'Starting')) return <StatusBadge status="pending" />;
  const word = lacking.length < serviceStates.length ? 'Partly provided' : 'Not provided';
  return <Badge Icon={CircleOff} word={word} colour="text-warn" />;
}

function RegistrationRow({
  registration,
  others,
}: {
  registration: RegistrationView;
  others: RegistrationView[];
}): ReactNode {
  const controlPlane = useControlPlane();
  const { name, ready, reason, serviceStates, mode, resolvedEndpoint, resolvedSecret, problems } = registration;
  return (
    <li className="grid grid-cols-1 gap-3 p-4">
      <div className="flex flex-wrap items-center gap-2">
        <h3 className="min-w-0 font-medium">
          <Identifier value={name} />
        </h3>
        <RegistrationBadge registration={registration} />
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
                title={`Remove the Registration ${name}`}
                name={name}
                verb="Remove"
                change={directWrite(`DELETE ${CP}/{name}/registrations/{registration}`, {
                  params: { ...controlPlane, registration: name },
                })}
              >
                <p>{removalOutcome(registration, others)} The control plane and its data stay.</p>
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
          ...Object.fromEntries(
            serviceStates.map(({ service, state, reason: why }) => [
              service,
              <>
                <ServiceBadge state={state} /> <span className="text-muted">{why}</span>
              </>,
            ]),
          ),
          ...(serviceStates.length === 0 && { Services: undefined }),
          Mode: mode && (
            <>
              {mode} <span className="text-muted">{MODE_IGNORED}</span>
            </>
          ),
          Endpoint: resolvedEndpoint && <Identifier value={resolvedEndpoint} />,
          Secret: resolvedSecret && (
            <Identifier value={[resolvedSecret.namespace, resolvedSecret.name].filter(Boolean).join('/')} />
          ),
        }}
      />
    </li>
  );
}
