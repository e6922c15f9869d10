import Link from 'next/link';
import { useEffect, type ReactNode } from 'react';
import type { ObjectPage } from '@/lib/explore/api';
import { explorePage, type Place } from '@/lib/explore/place';
import { keyOf } from '@/lib/kube/object';
import { useControlPlane } from '../shared/control-plane-context';

const CELL = 'max-w-md truncate px-2 first:pl-4 last:pr-4';

interface Props {
  page: ObjectPage;
  place: Place;
  wide: boolean;
  /** Rows must not move under the pointer. */
  onPoint(isOver: boolean): void;
}

export function ObjectRows({ page: { type, columns, items }, place, wide, onPoint }: Props): ReactNode {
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
