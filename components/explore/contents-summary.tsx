'use client';

import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { Contents } from '@/lib/explore/api';
import { count } from '@/lib/numbers';
import { useControlPlane } from '../shared/control-plane-context';
import { Callout } from '../ui/callout';
import { Facts } from '../ui/card';
import { useInside } from './use-inside';
import { describeCount, mostTellingFirst } from '@/lib/explore/counts';

const NAMED = 6;

/** What Destroy would erase. */
export function ContentsSummary(): ReactNode {
  const params = useControlPlane();
  const { denied } = params;
  const { data, error } = useInside(`GET ${CP}/{name}/contents`, { params }, { enabled: !denied.view });
  const obstacle = denied.view ?? error?.message;
  if (obstacle) {
    return (
      <Callout tone="warn" title="Planedeck cannot look inside, so it cannot say what would be erased">
        {obstacle}
      </Callout>
    );
  }

  return (
    <section
      aria-label="What would be erased"
      className="grid min-h-28 content-start gap-2 rounded-lg border border-bad/30 p-3"
    >
      <h3 className="font-medium">What would be erased</h3>
      {data ? (
        <Tally contents={data} />
      ) : (
        <p role="status" className="text-muted">
          Looking inside…
        </p>
      )}
    </section>
  );
}

function Tally({ contents: { namespaces, objects, types, uncounted } }: { contents: Contents }): ReactNode {
  const custom = types
    .filter(({ origin }) => origin === 'dynamic')
    .map((type) => `${type.name} (${describeCount(type)})`);
  const builtin = mostTellingFirst(types)
    .filter(({ origin }) => origin === 'builtin')
    .map((type) => `${type.name.split('.')[0]} (${describeCount(type)})`);
  return (
    <>
      <Facts
        facts={{
          Namespaces: <Some lead={describeCount(namespaces)} names={namespaces.names} total={namespaces.count} />,
          'Custom types': custom.length > 0 ? <Some lead={String(custom.length)} names={custom} /> : null,
          Objects: <Some lead={`${describeCount(objects)}, with Kubernetes' own`} names={builtin} />,
        }}
      />
      {uncounted.length > 0 && (
        <Callout tone="warn">
          <Some lead="There may be more. Planedeck could not look at" names={uncounted} />
        </Callout>
      )}
    </>
  );
}

function Some({ lead, names, total = names.length }: { lead: string; names: string[]; total?: number }): ReactNode {
  return (
    <>
      {lead}: <code className="text-xs">{names.slice(0, NAMED).join(', ')}</code>
      {total > NAMED && ` and ${count(total - NAMED)} more`}
    </>
  );
}
