'use client';

import type { ReactNode } from 'react';
import type { NamePreview } from '@/lib/control-planes/api';
import { labelFault } from '@/lib/kube/dns';
import type { Ref } from '@/lib/kube/object';
import { managementNamespace } from '@/lib/names/operator';
import type { NamingProfile } from '@/lib/schemas/enums';
import { useCall } from '../api/client';
import { AS_TYPED } from '../api/queries';
import { Anatomy, NameSet } from '../shared/anatomy';
import { ClassField } from '../shared/class-select';
import { NamespaceField } from '../shared/namespace-picker';
import { Page } from '../shared/page';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { binder } from '../ui/form';
import { TextField } from '../ui/field';
import { Problems } from '../ui/problems';
import { EmptyState, Loaded } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';

const PROFILES: Record<NamingProfile, string> = {
  cluster: 'The cluster-scoped operator. Equal names collide across namespaces.',
  namespaced: 'The first namespaced operator. A long result loses its namespace.',
  qualified: 'Keeps the namespace in front, even when the result is cut.',
};

/** These would stop a create, and say nothing of the names. */
const OF_THE_PLACE = ['NotFound', 'Conflict', 'QuotaExceeded'];

export function NamesPage(): ReactNode {
  const [{ namespace = '', name = '', className }, setForm] = useUrlState<'namespace' | 'name' | 'className'>();
  const bind = binder({ namespace, name, className: className ?? '' }, setForm);
  const ref = namespace.trim() && name.trim() ? { namespace: namespace.trim(), name: name.trim() } : undefined;
  const preview = useCall('POST /name-previews', ref ? { body: { ...ref, className } } : null, AS_TYPED);

  return (
    <Page
      title="Name preview"
      description="What any tenant and name would turn into. Nothing is created, and the tenant need not exist."
    >
      <Card>
        <div className="grid gap-4 md:grid-cols-3">
          <NamespaceField label="Tenant" verb="list" {...bind('namespace')} />
          <TextField label="Name" {...bind('name')} />
          <ClassField {...bind('className')} />
        </div>
      </Card>
      {!ref ? (
        <EmptyState title="Type a tenant and a name">Try a long pair, to see what gets cut.</EmptyState>
      ) : (
        <Loaded query={preview}>
          {(result) => (
            <>
              <Problems
                {...result}
                problems={result.problems.filter(({ code }) => !OF_THE_PLACE.includes(code))}
                onTake={(free) => setForm({ name: free })}
              />
              {!result.collisionsChecked && (
                <Callout tone="info">
                  Collisions are shown only for tenants where you may create control planes.
                </Callout>
              )}
              <Profiles target={ref} naming={result.naming} />
              <Card title="The same under every profile">
                <NameSet names={{ ...result, managementNamespace: undefined }} />
              </Card>
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}

function Profiles({ target, naming }: { target: Ref; naming: NamePreview['naming'] }): ReactNode {
  return (
    <div className="grid gap-4 xl:grid-cols-3">
      {Object.entries(PROFILES).map(([profile, description]) => {
        const name = managementNamespace(target, { ...naming, profile: profile as NamingProfile });
        const fault = labelFault(name.value);
        const inUse = profile === naming.profile && (
          <span className="mr-2 rounded-full bg-accent/10 px-2 py-0.5 text-xs font-medium text-accent">
            This cluster
          </span>
        );
        return (
          <Card key={profile} title={`Profile: ${profile}`} action={inUse}>
            <p className="text-muted">{description}</p>
            <Anatomy title="Management namespace" name={name} />
            {fault && <p className="text-xs text-bad">Not a valid namespace: it {fault}.</p>}
          </Card>
        );
      })}
    </div>
  );
}
