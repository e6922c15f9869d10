import { isHeldBy, type Claims } from '../../claims/claim';
import { WritableFleet, type Fleet } from '../../fleet/fleet';
import { groupBy } from '../../group-by';
import { guard } from '../../guards/guard';
import { NAME_LABEL } from '../../kplane';
import type { Issue } from '../api';
import { issue } from '../issue';
import { holdersOf, idOf, isControlPlane, isEndpoint, isRegistration, without, type Transition } from '../layout';
import type { Survey } from '../survey';

/** Asks the guard about each object as it will stand afterwards. */
export function guardChecks(survey: Survey, transition: Transition): Issue[] {
  const fleet = fleetAfter(survey, transition);
  const claims = claimsAfter(fleet, transition);
  const found = without(transition.to.objects, transition.from.objects).flatMap((arriving) => {
    if (!isControlPlane(arriving) && !isRegistration(arriving)) return [];
    // The restored status names the old management namespace, and it is the new one that may collide.
    const object = { ...arriving, status: undefined };
    return guard({ action: 'inspect', object }, fleet, claims).map((problem) => ({ ...problem, id: idOf(object) }));
  });

  // The problem with the path itself is there too, and says more.
  return [...groupBy(found, ({ code }) => code)].flatMap(([code, problems]) => {
    const subjects = problems.map(({ id, message }) => `${id}: ${message}`);
    return code === 'DestroyOnSharedPath' ? [] : issue(code, subjects);
  });
}

export function fleetAfter(survey: Survey, { from, to }: Transition): Fleet {
  const fleet = new WritableFleet(survey.naming.profile);
  fleet.setPrefix(survey.naming.prefix);
  const objects = [...without(survey.objects, from.objects), ...to.objects];
  fleet.classes.replace(survey.classes);
  fleet.claimRecords.replace(survey.claims);
  fleet.destroyedRecords.replace(survey.destroyed);
  fleet.routes.replace(without(survey.routes, from.routes));
  fleet.endpoints.replace(objects.filter(isEndpoint));
  fleet.controlPlanes.replace(objects.filter(isControlPlane));
  fleet.registrations.replace(objects.filter(isRegistration));
  // Halfway through, some have been created, and claims name them by UID.
  const existing = new Set(survey.namespaces.map(({ metadata }) => metadata.name));
  // An empty label, so that a new namespace is never taken for some control plane's own.
  const planned = to.namespaces.map((name) => ({ metadata: { name, labels: { [NAME_LABEL]: '' } } }));
  fleet.namespaces.replace([...survey.namespaces, ...planned.filter(({ metadata }) => !existing.has(metadata.name))]);
  return fleet;
}

/** A claim passes to the new place only if the old one holds it. */
function claimsAfter({ claims }: Fleet, { from, to }: Transition): Claims {
  const [previous, next] = [holdersOf(from), holdersOf(to)];
  return {
    ...claims,
    of: (path) => {
      const claim = claims.of(path);
      const [source, target] = [previous.get(path), next.get(path)];
      const passes = claim && source && target && isHeldBy(claim, claims.holderFor(source));
      return passes ? { ...claim, holder: claims.holderFor(target) } : claim;
    },
  };
}
