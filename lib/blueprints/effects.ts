import { isOpenTo, placeOf, usersOfBlueprint } from '../fleet/blueprints';
import type { Fleet } from '../fleet/fleet';
import { isVisible, type Visibility } from '../fleet/query';
import { sortedJson } from '../json';
import { NAME_LABEL } from '../kplane';
import type { Effect } from '../plan/api';
import type { AnyBlueprint } from '../schemas/blueprint';
import { blueprintProblems } from './check';

const audienceOf = ({ spec }: AnyBlueprint): string => sortedJson([spec.namespaceSelector, spec.shareWithDescendants]);

/** Which of the visible namespaces gain or lose a blueprint when an edit changes to whom it is open. */
export function blueprintEffects(
  previous: AnyBlueprint | undefined,
  next: AnyBlueprint,
  fleet: Fleet,
  visibility: Visibility,
): Effect[] {
  if (!previous || blueprintProblems(next).length > 0 || audienceOf(previous) === audienceOf(next)) return [];
  const inUse = new Set(usersOfBlueprint(next.metadata, fleet, visibility).map(({ metadata }) => metadata.namespace));
  const shared = {
    what: 'namespace',
    who: { kind: 'Everyone', name: '' },
    access: `the blueprint ${next.metadata.name}`,
  };
  return [...fleet.namespaces.values()].flatMap(({ metadata: { name, labels } }): Effect[] => {
    // A management namespace holds no control planes.
    if (labels?.[NAME_LABEL] || !isVisible(visibility, name)) return [];
    const place = placeOf(fleet, name);
    const isOpen = isOpenTo(next, place);
    if (isOpen === isOpenTo(previous, place)) return [];
    if (isOpen) return [{ type: 'access-gained', ...shared, name }];
    const note =
      'Control planes there were made from it. They keep their settings, and can no longer be updated from it.';
    return [{ type: 'access-lost', ...shared, name, ...(inUse.has(name) && { note }) }];
  });
}
