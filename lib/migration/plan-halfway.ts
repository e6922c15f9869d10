import { readClaim } from '../claims/claim';
import { groupBy } from '../group-by';
import { mergePatched } from '../kube/merge-patch';
import { keyOf, type KubeObject } from '../kube/object';
import { pathOf } from '../schemas/control-plane';
import type { Issue } from './api';
import type { Backup } from './backup';
import { destinationChecks, routeChecks, tenantChecks } from './checks/destinations';
import { fleetAfter, guardChecks } from './checks/objects';
import { carryEdits, editPatch, lineageOf, lostEdits, type Edited } from './compare';
import { issue } from './issue';
import { byId, idOf, isControlPlane, without, type Layout, type Transition } from './layout';
import { judgeRevision, type Revision } from './plan';
import { kubeconfigsFor } from './plan-rollback';
import { grantsOf } from './relocate';
import type { Survey } from './survey';

/**
 * Carries on from halfway, where an object may be in its old place, in its new one, in both or only in the backup.
 * `given` is turned the way that the run will go. `pinned` says that the deletion policy is the run's own doing.
 */
export function planFromHalfway(survey: Survey, given: Backup, pinned: boolean, acknowledged: string[] = []): Revision {
  const { claims } = fleetAfter(survey, given);
  const destroyed = given.to.claims.filter(({ path }) => claims.of(path)?.destroyed);
  const saved = withoutPaths(given, new Set(destroyed.map(({ path }) => path)));

  const live = byId<KubeObject>([...survey.objects, ...survey.routes]);
  const strangers = [...saved.from.objects, ...saved.to.objects].filter(isControlPlane).filter((each) => {
    const found = live.get(idOf(each));
    return found && isControlPlane(found) && pathOf(found) !== pathOf(each);
  });
  for (const stranger of strangers) live.delete(idOf(stranger));
  const editedOf = (object: KubeObject): Edited[] => {
    const found = live.get(idOf(object));
    return found ? [[object, found]] : [];
  };

  const updated = (side: Layout, other: Layout): Layout => {
    const staying = byId(everythingIn(other));
    const copies = groupBy(without(everythingIn(other), everythingIn(side)), lineageOf);
    const update = <T extends KubeObject>(object: T): T => {
      const own = mergePatched(object, editPatch(object, live.get(idOf(object)) ?? object, pinned) ?? {});
      const elsewhere = staying.has(idOf(object)) ? [] : (copies.get(lineageOf(object)) ?? []);
      return carryEdits(own, elsewhere.flatMap(editedOf), pinned);
    };
    const routes = side.routes.map(update);
    const added = without(grantsOf(routes), [...grantsOf(side.routes), ...side.grants]);
    return { ...side, objects: side.objects.map(update), routes, grants: [...side.grants, ...added] };
  };
  const [from, to] = [updated(saved.from, saved.to), updated(saved.to, saved.from)];
  const patches = [...byId([...everythingIn(from), ...everythingIn(to)]).values()].flatMap((wanted) => {
    const object = live.get(idOf(wanted));
    const patch = object && editPatch(object, wanted, pinned);
    return patch ? { object, patch } : [];
  });

  // Only what has yet to be created needs room, a free name and the guards' consent.
  const isThere = (object: KubeObject): boolean => live.has(idOf(object));
  const objects = [...from.objects, ...to.objects.filter(isThere)];
  const left = { from: { ...from, objects, routes: [...from.routes, ...to.routes.filter(isThere)] }, to };
  const issues = [
    ...tenantChecks(survey, saved, saved),
    ...issue('AlreadyExists', strangers.map(idOf)),
    ...issue('UnsearchedApi', without(from.objects, to.objects).some(isThere) ? survey.unsearched : []),
    ...destinationChecks(survey, left),
    ...(given.kind === 'move' ? guardChecks(survey, left) : pathChecks(survey, left)),
    ...(given.kind === 'move' ? routeChecks(survey, left).filter(({ code }) => code !== 'RouteNotPortable') : []),
    ...issue(
      'NotBroughtBack',
      destroyed.map(({ holder }) => keyOf(holder)),
    ),
  ];
  const departing = without(everythingIn(saved.from), everythingIn(to)).flatMap(editedOf);
  return {
    ...judgeRevision(issues, acknowledged),
    transition: { ...saved, from, to },
    overwritten: lostEdits(departing, without(everythingIn(to), everythingIn(from)), pinned),
    patches,
  };
}

/**
 * A control plane that only the backup holds must be able to return, even to a fault that it had before, and even if the
 * namespace that held its claim has gone. Only another control plane on its path stops it.
 */
function pathChecks(survey: Survey, left: Transition): Issue[] {
  const own = new Set([...left.from.claims, ...left.to.claims].map(({ path, holder }) => `${path} ${keyOf(holder)}`));
  const claims = survey.claims.filter((record) => {
    const { path, holder } = readClaim(record);
    return !holder || !own.has(`${path} ${keyOf(holder)}`);
  });
  return guardChecks({ ...survey, claims }, left).filter(({ code }) => code.startsWith('ClusterPath'));
}

const everythingIn = ({ objects, routes }: Layout): KubeObject[] => [...objects, ...routes];

/** A destroyed cluster path is never given again, so its control plane cannot come back from the backup. */
function withoutPaths(backup: Backup, paths: Set<string>): Backup {
  if (paths.size === 0) return backup;
  const rest = (layout: Layout): Layout => ({
    ...layout,
    objects: layout.objects.filter((object) => !isControlPlane(object) || !paths.has(pathOf(object))),
    claims: layout.claims.filter(({ path }) => !paths.has(path)),
  });
  const [from, to] = [rest(backup.from), rest(backup.to)];
  return { ...backup, from, to, ...kubeconfigsFor(to, backup) };
}
