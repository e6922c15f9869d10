'use client';

import { Play, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { WITHOUT_CONTROLLERS } from '@/lib/control-planes/words';
import type { ControllersView } from '@/lib/controllers/api';
import { write } from '../api/use-change';
import { useControlPlane } from '../shared/control-plane-context';
import { ServiceBadge } from '../shared/service-badge';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';
import { Fold } from '../ui/section';

/** For a state that comes with no reason. */
const MEANINGS: Partial<Record<ControllersView['state'], string>> = {
  Starting: 'Planedeck is starting them.',
  Running:
    'They finish deletions and make Pods for Deployments and Jobs. Pods stay Pending unless you add Nodes of your own.',
  Asleep: 'Nobody has used this control plane for a while. The next request wakes them.',
};

export function ControllersState(): ReactNode {
  const { controllers, denied, ready } = useControlPlane();
  const { state, reason = MEANINGS[state], offer } = controllers;
  const summary = (
    <>
      <span className="w-20">Controllers</span> <ServiceBadge state={state} />
    </>
  );
  return (
    <Fold label="Controllers" summary={summary} open={state === 'Failing' || (ready && offer !== undefined)}>
      <div className="flex flex-wrap items-start gap-x-4 gap-y-2">
        <p className="min-w-0 flex-1 basis-72">
          {reason} {['Off', 'Failing'].includes(state) && <span className="text-muted">{WITHOUT_CONTROLLERS}</span>}
        </p>
        {offer && (
          <DialogButton denied={denied.startControllers} dialog={<StartDialog offer={offer} />}>
            {offer === 'add' ? <Plus /> : <Play />} {offer === 'add' ? 'Add controllers' : 'Start controllers'}
          </DialogButton>
        )}
      </div>
    </Fold>
  );
}

function StartDialog({ offer }: Required<Pick<ControllersView, 'offer'>>): ReactNode {
  const controlPlane = useControlPlane();
  const isAdding = offer === 'add';
  return (
    <ChangeDialog
      title={`${isAdding ? 'Add controllers to' : 'Start the controllers of'} ${controlPlane.name}`}
      verb={isAdding ? 'Add and start' : 'Start'}
      change={write(`POST ${CP}/{name}/controllers`, { params: controlPlane })}
    >
      <p>
        {isAdding && 'This adds a Registration that asks for controllers and a scheduler. '}
        Once they run, they finish whatever was asked for while none ran, such as the deletion of a namespace.
      </p>
    </ChangeDialog>
  );
}
