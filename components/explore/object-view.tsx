import { ArrowLeft } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { explorePage, type Place } from '@/lib/explore/place';
import { refOf } from '@/lib/kube/object';
import { useControlPlane } from '../shared/control-plane-context';
import { buttonClass } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { EventList } from '../ui/event-list';
import { Yaml } from '../ui/yaml';
import { LoadedContents, useContents } from './use-contents';

const OBJECT_EVERY_MS = 5_000;

export function ObjectView({ list, object }: { list: Place & { type: string }; object: string }): ReactNode {
  const controlPlane = useControlPlane();
  const ref = refOf(object);
  const query = { type: list.type, ...ref };
  const detail = useContents(`GET ${CP}/{name}/object`, { params: controlPlane, query }, { everyMs: OBJECT_EVERY_MS });
  return (
    <div className="grid grid-cols-1 gap-4">
      <div className="flex items-center gap-3">
        <Link href={explorePage(controlPlane, list)} aria-label="Back to the list" className={buttonClass()}>
          <ArrowLeft />
        </Link>
        <h2 className="min-w-0 font-semibold wrap-anywhere">
          {detail.data?.type.kind} <code className="font-normal">{object}</code>
        </h2>
      </div>
      <LoadedContents query={detail}>
        {({ yaml, redacted, events }) => (
          <>
            {redacted && (
              <Callout tone="info">
                Whatever may hold a Secret&apos;s values is hidden, so this YAML is not for applying. Read them with
                kubectl.
              </Callout>
            )}
            <Yaml text={yaml} fileName={`${ref.name}.yaml`} />
            <Card title="Events" flush>
              {events ? <EventList events={events} /> : <p className="p-4 text-muted">They could not be read.</p>}
            </Card>
          </>
        )}
      </LoadedContents>
    </div>
  );
}
