import clsx from 'clsx';
import Link from 'next/link';
import { useEffect, useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { ObjectPage, TypeView } from '@/lib/explore/api';
import { explorePage, typeName, type Place } from '@/lib/explore/place';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import { keyOf } from '@/lib/kube/object';
import { fullName } from '@/lib/mapper/type';
import { useControlPlane } from '../shared/control-plane-context';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Combobox } from '../ui/combobox';
import { Checkbox, Select } from '../ui/field';
import { Pager } from '../ui/pager';
import { EmptyState } from '../ui/states';
import { LoadedContents, useContents } from './use-contents';

const OBJECTS = `GET ${CP}/{name}/objects` as const;
const OBJECTS_EVERY_MS = 1_500;
const NAMESPACES_EVERY_MS = 15_000;
const NAMESPACES_LOADED = 500;
const NAMESPACES_OFFERED = 50;

const FIRST_PAGE: Place = { cursor: undefined, offset: undefined };

interface Props {
  place: Place & { type: string };
  /** For each page that Next has led to, the cursor of the page before it. The server's cursors lead only forwards. */
  earlierCursors: Map<string, string | undefined>;
  onChange(place: Place): void;
}

export function ObjectList({ place, earlierCursors, onChange }: Props): ReactNode {
  const { type, namespace, cursor } = place;
  const wide = Boolean(place.wide);
  const [pointedAt, setPointedAt] = useState(false);
  const query = { type, namespace, limit: DEFAULT_PAGE_SIZE, cursor };
  const page = useContents(
    OBJECTS,
    { params: useControlPlane(), query },
    { everyMs: !pointedAt && !cursor && OBJECTS_EVERY_MS },
  );
  // The controls stay up, and keep the focus, while another page loads.
  const [shown, setShown] = useState<TypeView>();
  if (page.data && page.data.type !== shown) setShown(page.data.type);
  const { nextCursor, remaining, items = [], columns = [] } = page.data ?? {};
  const before = (cursor && Number(place.offset)) || 0;
  function goForward(next: string): void {
    earlierCursors.set(next, cursor);
    onChange({ cursor: next, offset: String(before + items.length) });
  }
  function goBack(from: string): void {
    // After a reload the way back is not known, and once one cursor has expired the earlier ones have too.
    const earlier = !page.error && earlierCursors.get(from);
    onChange(earlier ? { cursor: earlier, offset: String(before - DEFAULT_PAGE_SIZE) } : FIRST_PAGE);
  }

  return (
    <Card flush>
      <div className="flex min-h-11 flex-wrap items-center gap-x-3 gap-y-1.5 border-b py-1.5 pr-1.5 pl-4">
        <h2 className="font-semibold wrap-anywhere">{shown?.kind ?? type}</h2>
        <span className="mr-auto text-xs wrap-anywhere text-muted">
          {shown && `${typeName(shown)} · ${shown.scope === 'Cluster' ? 'cluster-scoped' : 'namespaced'}`}
        </span>
        {/* It always takes its room, or the rows would move when the pointer reached them. */}
        <span className={clsx('text-xs text-muted max-md:hidden', (!pointedAt || cursor) && 'invisible')}>
          Paused while you point at the rows
        </span>
        {columns.some((column) => column.wide) && (
          <Checkbox value={wide} onChange={(isOn) => onChange({ wide: isOn ? 'true' : undefined })}>
            Wide
          </Checkbox>
        )}
        {shown && (
          <div>
            <Select
              aria-label="Version"
              options={shown.versions}
              value={shown.version}
              disabled={shown.versions.length < 2}
              onChange={(version) =>
                onChange({ ...FIRST_PAGE, type: fullName({ ...shown, plural: shown.resource, version }) })
              }
            />
          </div>
        )}
        {(shown ? shown.scope === 'Namespaced' : namespace) && (
          <NamespaceFilter
            namespace={namespace}
            onCommit={(chosen) => onChange({ ...FIRST_PAGE, namespace: chosen })}
          />
        )}
      </div>
      {cursor && (
        <div className="border-b p-2">
          <Callout tone="info" action={<Button onClick={() => onChange(FIRST_PAGE)}>Back to the first page</Button>}>
            Later pages show the list as it was when you left the first. Only the first page follows changes.
          </Callout>
        </div>
      )}
      <LoadedContents query={page}>
        {(data) =>
          data.items.length === 0 ? (
            <EmptyState title={`No ${data.type.resource}`}>
              {namespace && data.type.scope === 'Namespaced' && `There are none in ${namespace}.`}
            </EmptyState>
          ) : (
            <ObjectRows page={data} place={place} wide={wide} onPoint={setPointedAt} />
          )
        }
      </LoadedContents>
      {(cursor || nextCursor) && (
        <Pager
          offset={before}
          shown={items.length}
          total={typeof remaining === 'number' ? before + items.length + remaining : undefined}
          onPrevious={cursor ? () => goBack(cursor) : undefined}
          onNext={nextCursor ? () => goForward(nextCursor) : undefined}
        />
      )}
    </Card>
  );
}

function NamespaceFilter({
  namespace = '',
  onCommit,
}: {
  namespace?: string;
  onCommit(name: string): void;
}): ReactNode {
  const [draft, setDraft] = useState<string>();
  const query = { type: 'namespaces', limit: NAMESPACES_LOADED };
  const { data } = useContents(OBJECTS, { params: useControlPlane(), query }, { everyMs: NAMESPACES_EVERY_MS });
  const matching = data?.items.map(({ name }) => name).filter((name) => name.includes(draft ?? '')) ?? [];
  return (
    <div className="w-56 max-w-full">
      <Combobox
        aria-label="Namespace"
        placeholder="All namespaces"
        value={draft ?? namespace}
        onChange={setDraft}
        onCommit={(chosen) => {
          setDraft(undefined);
          onCommit(chosen.trim());
        }}
        options={matching.slice(0, NAMESPACES_OFFERED)}
        more={matching.length - NAMESPACES_OFFERED}
      />
    </div>
  );
}

const CELL = 'max-w-md truncate px-2 first:pl-4 last:pr-4';

interface ObjectRowsProps {
  page: ObjectPage;
  place: Place;
  wide: boolean;
  /** Rows must not move under the pointer. */
  onPoint(isOver: boolean): void;
}

function ObjectRows({ page: { type, columns, items }, place, wide, onPoint }: ObjectRowsProps): ReactNode {
  const controlPlane = useControlPlane();
  useEffect(() => () => onPoint(false), [onPoint]);
  const showsNamespace = type.scope === 'Namespaced' && !place.namespace;
  const shown = columns.map((column, index) => ({ ...column, index })).filter((column) => wide || !column.wide);
  // Events keep their name in a wide column.
  const linked = shown.find(({ name }) => name === 'Name') ?? shown[0];

  return (
    <div tabIndex={0} role="group" aria-label="Objects" className="overflow-x-auto -outline-offset-2">
      <table className="w-full">
        <thead>
          <tr className="h-9 text-left text-xs text-muted *:font-medium">
            {showsNamespace && (
              <th scope="col" className={CELL}>
                Namespace
              </th>
            )}
            {shown.map(({ name, description, index }) => (
              <th key={index} scope="col" title={description} className={CELL}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody className="font-mono" onPointerEnter={() => onPoint(true)} onPointerLeave={() => onPoint(false)}>
          {items.map((row) => (
            <tr key={keyOf(row)} className="h-9 border-t hover:bg-raised">
              {showsNamespace && <td className={`${CELL} text-muted`}>{row.namespace}</td>}
              {shown.map(({ index }) => (
                <td key={index} title={row.cells[index]} className={CELL}>
                  {index === linked?.index ? (
                    <Link
                      href={explorePage(controlPlane, { ...place, object: keyOf(row) })}
                      prefetch={false}
                      className="link"
                    >
                      {row.cells[index] || row.name}
                    </Link>
                  ) : (
                    row.cells[index]
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
