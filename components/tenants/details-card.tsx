import { useState, type ReactNode } from 'react';
import { directWrite } from '../api/use-change';
import { Card, Facts } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';
import { binder, check } from '../ui/form';
import { TextField } from '../ui/field';
import { validate } from '@/lib/schemas/validate';
import type { Details } from '@/lib/tenants/api';
import { detailsRequest } from '@/lib/tenants/requests';
import { useRefreshTenants, useTenant } from './queries';

export function DetailsCard(): ReactNode {
  const { displayName, contact, costCentre, inherited, denied } = useTenant();
  const shown = (own: string | undefined, above?: string): ReactNode =>
    own ?? <span className="text-muted">{above ? `${above}, from above` : 'None'}</span>;
  const action = (
    <DialogButton denied={denied.details} dialog={<DetailsDialog />}>
      Edit details
    </DialogButton>
  );
  return (
    <Card title="Details" action={action}>
      <Facts
        facts={{
          'Display name': shown(displayName),
          Contact: shown(contact, inherited.contact),
          'Cost centre': shown(costCentre, inherited.costCentre),
        }}
      />
    </Card>
  );
}

function DetailsDialog(): ReactNode {
  const { name, displayName = '', contact = '', costCentre = '' } = useTenant();
  // Only what was edited is sent, so that the form cannot undo what someone else has set meanwhile.
  const [edited, setEdited] = useState<Details>({});
  const values = { displayName, contact, costCentre, ...edited };
  const request = check(() => validate(detailsRequest, values));
  const bind = binder(values, (changes) => setEdited({ ...edited, ...changes }), request.error);
  const change = directWrite('PATCH /tenants/{name}/details', { params: { name }, body: edited });
  return (
    <ChangeDialog title={`Details of ${name}`} change={request.error ? undefined : change} onDone={useRefreshTenants()}>
      <TextField label="Display name" {...bind('displayName')} />
      <TextField
        label="Contact"
        hint="The members of its projects are sent here when their quota is full."
        {...bind('contact')}
      />
      <TextField label="Cost centre" hint="It is in the CSV export of the control planes." {...bind('costCentre')} />
    </ChangeDialog>
  );
}
