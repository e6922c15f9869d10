'use client';

import { useState, type ReactNode } from 'react';
import type { Measurement, TypeSize } from '@/lib/meter/api';
import { count, plural } from '@/lib/numbers';
import { formatSize } from '@/lib/snapshots/size';
import { listSome } from '@/lib/text';
import { useControlPlane } from '../shared/control-plane-context';
import { Button } from '../ui/button';
import { PagedTable, type Column } from '../ui/paged-table';
import { Section } from '../ui/section';
import { RelativeTime } from '../ui/time';

const TYPES_IN_BRIEF = 4;
const FIGURE = 'w-24 text-right tabular-nums';

const COLUMNS: Column<TypeSize>[] = [
  { title: 'Type', className: 'wrap-anywhere', cell: ({ type }) => type },
  { title: 'Objects', className: FIGURE, cell: ({ objects }) => (objects === null ? 'Unknown' : count(objects)) },
  { title: 'Size', className: FIGURE, cell: ({ bytes }) => (bytes === null ? 'Unknown' : formatSize(bytes)) },
];

export function Size(): ReactNode {
  const { measurement, ready } = useControlPlane();
  const [showsAll, setShowsAll] = useState(false);
  const types = measurement?.types ?? [];
  const toggle = types.length > TYPES_IN_BRIEF && (
    <Button onClick={() => setShowsAll(!showsAll)}>
      {showsAll ? 'Only the largest' : `All ${plural(types.length, 'type')}`}
    </Button>
  );
  return (
    <Section title="Size" action={toggle}>
      {measurement ? (
        <Totals measurement={measurement} />
      ) : (
        <p className="text-muted">{ready ? 'It has not been measured yet.' : 'It is measured once it is Ready.'}</p>
      )}
      {types.length > 0 && (
        <div className="rounded-lg border bg-surface">
          <PagedTable
            rows={showsAll ? types : types.slice(0, TYPES_IN_BRIEF)}
            columns={COLUMNS}
            keyOf={({ type }) => type}
            empty="It holds nothing"
          />
        </div>
      )}
    </Section>
  );
}

function Totals({ measurement }: { measurement: Measurement }): ReactNode {
  const { objects, bytes, measuredAt, incomplete, types, omittedTypes } = measurement;
  const unlisted = types.filter((each) => each.unlisted).map(({ type }) => type);
  return (
    <div className="wrap-anywhere">
      <p className="font-medium">
        {formatSize(bytes)} in {plural(objects, 'object')}
      </p>
      <p className="text-xs text-muted">
        Measured <RelativeTime at={measuredAt} />, including the objects that Kubernetes makes itself.
        {incomplete &&
          ` There may be more. Planedeck could not list ${unlisted.length > 0 ? listSome(unlisted) : 'every type'}, and counts what it last knew.`}
        {types.length > 0 && omittedTypes > 0 && ` The table leaves out the smallest ${plural(omittedTypes, 'type')}.`}
      </p>
    </div>
  );
}
