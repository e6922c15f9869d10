import Link from 'next/link';
import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import type { TypeView } from '@/lib/explore/api';
import { explorePage, typeName, type Place } from '@/lib/explore/place';
import { fullName } from '@/lib/mapper/type';
import { rank } from '@/lib/search/rank';
import { useControlPlane } from '../shared/control-plane-context';
import { Card } from '../ui/card';
import { Form, SearchBox } from '../ui/field';

const SECTIONS = [
  { origin: 'dynamic', title: 'Custom', empty: 'No custom types.' },
  { origin: 'builtin', title: 'Built-in', empty: 'No built-in types.' },
] as const;
const SHOWN_PER_SECTION = 300;

export function TypeMenu({ types, place }: { types: TypeView[]; place: Place }): ReactNode {
  const controlPlane = useControlPlane();
  const router = useRouter();
  const [filter, setFilter] = useState('');
  const entries = types
    .filter(({ listable }) => listable)
    .map((type) => ({
      ...type,
      name: typeName(type),
      aliases: [
        ...[type.kind, type.resource, ...type.shortNames],
        ...type.versions.map((version) => fullName({ ...type, version, plural: type.resource })),
      ],
    }));
  const matching = rank(entries, filter);
  const current = entries.find(({ name, aliases }) => name === place.type || aliases.includes(place.type ?? ''));
  const hrefOf = (type: string): string => explorePage(controlPlane, { ...place, type });

  return (
    <Card flush>
      <Form
        className="border-b p-1.5"
        onSubmit={() => {
          if (filter.trim()) router.push(hrefOf(matching[0]?.name ?? filter.trim()), { scroll: false });
          setFilter('');
        }}
      >
        <SearchBox label="Find a type" placeholder="Find a type, such as deploy" value={filter} onChange={setFilter} />
      </Form>
      <nav
        aria-label="Types"
        className="grid max-h-52 grid-cols-1 gap-2 overflow-y-auto p-1.5 lg:max-h-[calc(100dvh-17rem)]"
      >
        {SECTIONS.map(({ origin, title, empty }) => {
          const own = matching.filter((type) => type.origin === origin);
          return (
            <div key={origin} role="group" aria-label={title}>
              <h2 className="flex justify-between px-2 py-1 text-xs font-medium text-muted">
                {title} <span className="tabular-nums">{own.length}</span>
              </h2>
              {own.length === 0 && <p className="px-2 py-1 text-xs text-muted">{filter ? 'No match.' : empty}</p>}
              {own.slice(0, SHOWN_PER_SECTION).map((type) => (
                <Link
                  key={type.name}
                  href={hrefOf(type.name)}
                  prefetch={false}
                  scroll={false}
                  title={type.name}
                  aria-current={type === current ? 'true' : undefined}
                  className="block truncate rounded-md px-2 py-1 text-muted -outline-offset-2 hover:bg-raised aria-[current]:bg-raised aria-[current]:font-medium"
                >
                  <span className="text-ink">{type.kind}</span> <span className="text-xs">{type.group}</span>
                </Link>
              ))}
              {own.length > SHOWN_PER_SECTION && <p className="px-2 py-1 text-xs text-muted">Type to find the rest.</p>}
            </div>
          );
        })}
      </nav>
    </Card>
  );
}
