'use client';

import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { useCall } from '../api/client';
import { FilteredActivity } from '../shared/filtered-activity';
import { useControlPlane } from '../shared/control-plane-context';
import { ExportButton } from '../shared/export-button';
import { Card } from '../ui/card';
import { EventList } from '../ui/event-list';
import { EmptyState, Loaded } from '../ui/states';
import { useRouteRef } from '../ui/use-url-state';
import { Yaml } from '../ui/yaml';

/** Events are not in the watch cache, so they send no notice. */
const POLL_MS = 5_000;
const NO_OPERATOR_EVENTS =
  "kplane's operator writes none. It reports through the conditions, which are under Settings.";

export function Events(): ReactNode {
  const events = useCall(`GET ${CP}/{name}/events`, { params: useRouteRef() }, { refetchInterval: POLL_MS });
  return (
    <Card flush>
      <Loaded query={events}>{({ items }) => <EventList events={items} note={NO_OPERATOR_EVENTS} />}</Loaded>
    </Card>
  );
}

export function ControlPlaneActivity(): ReactNode {
  const { namespace, name } = useRouteRef();
  return (
    <Card flush>
      {namespace ? (
        <FilteredActivity namespace={namespace} controlPlane={name} />
      ) : (
        <EmptyState title="Activity is kept by tenant">This control plane has none until it is migrated.</EmptyState>
      )}
    </Card>
  );
}

export function YamlTab(): ReactNode {
  const { namespace, name, yaml } = useControlPlane();
  return (
    <>
      {namespace && <ExportButton of={{ namespace, name }}>Export, with its Registrations</ExportButton>}
      <Yaml text={yaml} fileName={`${name}.yaml`} />
    </>
  );
}
