import { isHeldBy, type Claims } from '../../claims/claim';
import { WritableFleet, type Fleet } from '../../fleet/fleet';
import { groupBy } from '../../group-by';
import { guard } from '../../guards/guard';
import { NAME_LABEL, OPERATOR_FINALIZER } from '../../kplane';
import { gitOpsToolOf } from '../../kube/gitops';
import { keyOf, type KubeObject } from '../../kube/object';
import { SECRETS } from '../../kube/resources';
import { managementNamespace } from '../../names/operator';
import type { Issue } from '../api';
import { issue } from '../issue';
import {
  byId,
  holdersOf,
  idOf,
  isControlPlane,
  isEndpoint,
  isRegistration,
  portable,
  without,
  type Transition,
} from '../layout';
import { dependentId, type Placement, type Relocation } from '../relocate';
import type { Survey } from '../survey';

export function objectChecks(survey: Survey, placements: Placement[], { from, to, disowned }: Relocation): Issue[] {
  const live = placements.map(({ object }) => object);
  const arriving = without(to.objects, from.objects);

  const outgrown = new Set(
    arriving.filter(isControlPlane).flatMap(({ metadata, status }) => {
      const current = status?.kubeconfigSecretRef?.namespace;
      return current && current !== managementNamespace(metadata, survey.naming).value ? current : [];
    }),
  );
  const registrations = to.objects.filter(isRegistration);
  const stale = registrations.filter(({ spec }) => outgrown.has(spec.kubeconfigSecretRef?.namespace ?? ''));

  const endpoints = new Set(to.objects.filter(isEndpoint).map(({ metadata }) => keyOf(metadata)));
  const controlPlanes = new Set(to.objects.filter(isControlPlane).map(({ metadata }) => keyOf(metadata)));
  const dangling = to.objects.filter(
    ({ metadata, spec }) =>
      ('endpointRef' in spec &&
        spec.endpointRef &&
        !endpoints.has(keyOf({ ...metadata, name: spec.endpointRef.name }))) ||
      ('controlPlaneRef' in spec && !controlPlanes.has(keyOf({ ...metadata, name: spec.controlPlaneRef.name ?? '' }))),
  );

  const planned = byId(arriving);
  const orphaned = placements.filter(({ object, namespaces }) => {
    const copies = namespaces.flatMap((home) => planned.get(idOf(portable(object, home))) ?? []);
    return portable(object).metadata.ownerReferences && copies.some(({ metadata }) => !metadata.ownerReferences);
  });

  return [
    ...issue('MissingPermission', survey.denials),
    ...issue('BeingDeleted', live.filter(({ metadata }) => metadata.deletionTimestamp).map(idOf)),
    ...issue('UnsearchedApi', survey.unsearched),
    ...issue(
      'ForeignFinalizer',
      arriving.filter(({ metadata }) => metadata.finalizers?.some((name) => name !== OPERATOR_FINALIZER)).map(idOf),
    ),
    ...issue('OwnerDropped', [
      ...disowned.filter(({ resource }) => resource.kind !== SECRETS.kind).map(dependentId),
      ...orphaned.map(({ object }) => idOf(object)),
    ]),
    ...issue('SecretNoLongerRenewed', stale.map(idOf)),
    ...issue('DanglingReference', dangling.map(idOf)),
  ];
}

function toolOf(object: KubeObject): string | undefined {
  const marks = { ...object.metadata.labels, ...object.metadata.annotations };
  const isHelms =
    'meta.helm.sh/release-name' in marks ||
    'helm.sh/chart' in marks ||
    marks['app.kubernetes.io/managed-by'] === 'Helm';
  return gitOpsToolOf(object) ?? (isHelms ? 'Helm' : undefined);
}

export function gitOpsChecks(objects: KubeObject[]): Issue[] {
  const managed = objects.flatMap((object) => {
    const tool = toolOf(object);
    return tool ? `${idOf(object)} (${tool})` : [];
  });
  return issue('GitOpsManaged', managed);
}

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

/** A blocker that names those of the running jobs which act on a migration's control planes. */
export function jobIssues(jobs: { kind: string; id: string; clusterPath?: string }[], paths: string[]): Issue[] {
  const held = new Set(paths);
  return issue(
    'JobRunning',
    jobs.flatMap(({ kind, id, clusterPath = '' }) => (held.has(clusterPath) ? `${kind} ${id} on ${clusterPath}` : [])),
  );
}
