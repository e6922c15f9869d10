import type { Contents, Count, ObjectTable } from '@/lib/explore/api';
import { isStored } from '@/lib/explore/types';
import { compareText, type Ref } from '@/lib/kube/object';
import { NAMESPACES, qualifiedName } from '@/lib/kube/resources';
import type { Context } from '../cluster/cluster';
import { mapAtOnce } from '../process/timing';
import { lookInside } from '../shared-server/access';
import { listTable } from './list';

const NAMESPACES_NAMED = 20;
const LISTS_AT_ONCE = 8;
const MAX_TYPES_COUNTED = 1_000;

/** Counts with one row of each type, since the server says how many follow. What runs out of time is named. */
export function getContents(context: Context, controlPlane: Ref): Promise<Contents> {
  return lookInside(context, controlPlane, async (inside) => {
    const { client } = inside;
    const [mapper, namespaces] = await Promise.all([
      inside.mapper(),
      listTable(client, NAMESPACES, { limit: NAMESPACES_NAMED, cellsOnly: true }),
    ]);
    const stored = mapper.preferred().filter(isStored);
    const counts = await mapAtOnce(LISTS_AT_ONCE, stored.slice(0, MAX_TYPES_COUNTED), (type) =>
      listTable(client, type, { limit: 1, cellsOnly: true }).then(countOf, () => null),
    );
    const types = stored
      .map((type, index) => ({
        name: qualifiedName(type),
        origin: type.origin,
        ...(counts[index] ?? { count: 0, exact: false }),
      }))
      .sort((a, b) => b.count - a.count || compareText(a.name, b.name));
    const uncounted = [...mapper.unavailable, ...stored.filter((_, index) => !counts[index]).map(qualifiedName)];
    return {
      namespaces: { ...countOf(namespaces), names: namespaces.items.map(({ name }) => name) },
      objects: {
        count: types.reduce((sum, { count }) => sum + count, 0),
        exact: uncounted.length === 0 && types.every(({ exact }) => exact),
      },
      types: types.filter(({ count, origin }) => count > 0 || origin === 'dynamic'),
      uncounted,
    };
  });
}

function countOf({ items, remaining }: ObjectTable): Count {
  return { count: items.length + (remaining ?? 0), exact: remaining !== null };
}
