import { groupBy } from '../group-by';
import { keyOf, type KubeObject } from '../kube/object';
import { endpointKeyOf, pathOf } from '../schemas/control-plane';
import { clusterScoped } from '../schemas/crd';
import { ENDPOINTS } from '../schemas/kinds';
import type { Issue } from './api';
import type { Backup } from './backup';
import { tenantChecks } from './checks/destinations';
import { gitOpsChecks } from './checks/objects';
import { crdChecks, operatorChecks } from './checks/scope';
import { carryEdits, edits, isSameData, lineageOf, lostEdits, type Edited } from './compare';
import { issue } from './issue';
import { byId, idOf, isControlPlane, isEndpoint, without, type Layout, type TenantObject } from './layout';
import { conclude, judgeRevision, portableCrd, type Revision } from './plan';
import { placeMove, type Move } from './plan-move';
import { dependentId, grantsOf, ownedRoutes, ownerId, relocate, unobserved, type Placement } from './relocate';
import type { Survey } from './survey';

/**
 * The rollback of a migration or a move that was carried out. It is planned like a move, from the objects as they are
 * now, so it keeps what was edited or made since and does not bring back what was deleted.
 */
export function planRollback(survey: Survey, backup: Backup, acknowledged: string[] = []): Revision {
  const { placements, routes, issues } = (backup.kind === 'move' ? placeMoveBack : placeScopeBack)(survey, backup);
  const relocation = relocate(survey, placements, routes);
  const { from, to } = relocation;
  const editedOf = editsSince(backup.to);
  const restore = restorer(backup.from, [...placements, ...routes], editedOf);

  const staying = byId(from.objects);
  const originals = byId(backup.from.objects);
  const restored = byId(to.objects.map((object) => (staying.has(idOf(object)) ? object : restore(object))));
  to.objects = [...restored.values()].map((object) =>
    staying.has(idOf(object)) ? object : withStatus(object, originals, restored),
  );
  to.routes = to.routes.map((route, index) =>
    idOf(route) === idOf(from.routes[index] ?? route) ? route : restore(route),
  );
  to.grants = grantsOf(to.routes);
  to.namespaces = [];
  from.namespaces = backup.to.namespaces;

  // These owners were left off on the way out, because the references would have crossed namespaces.
  const dropped = backup.from.ownerships.filter((each) => restored.has(ownerId(each)));
  to.ownerships = [
    ...new Map([...to.ownerships, ...dropped].map((each) => [`${dependentId(each)} ${ownerId(each)}`, each])).values(),
  ];
  if (backup.kind === 'scope') {
    from.crds = survey.crds.map(portableCrd);
    // From the installed CRDs, which may have gained fields since.
    const installed = byId(from.crds);
    to.crds = backup.from.crds.map((old) => {
      const crd = installed.get(idOf(old)) ?? old;
      return { ...crd, spec: { ...crd.spec, scope: old.spec.scope } };
    });
  }

  // An old route is kept while the gateway has not accepted its replacement, and can simply serve again.
  const wanted = byId(without(to.routes, from.routes));
  const isInTheWay = (route: KubeObject): boolean => {
    const planned = wanted.get(idOf(route));
    return !planned || edits(planned, route).length > 0;
  };
  const surveyed = { ...survey, routes: survey.routes.filter(isInTheWay) };
  const paths = new Set(to.claims.map(({ path }) => path));
  const gone = backup.to.claims.filter(({ path }) => !paths.has(path)).map(({ holder }) => keyOf(holder));
  const { blockers, warnings } = conclude(surveyed, placements, relocation, acknowledged, [
    ...issues,
    ...tenantChecks(survey, relocation, backup),
    ...(backup.kind === 'move' && paths.size === 0
      ? issue('NotFound', gone, {
          message: 'Every control plane of this move has been deleted or moved on since, so none can go back.',
          remedy: 'To return one that was moved on, roll back the later move first.',
        })
      : issue('NotBroughtBack', gone)),
  ]);

  const departing = [...without(from.objects, to.objects), ...without(from.routes, to.routes)].flatMap(editedOf);
  const arriving = [...without(to.objects, from.objects), ...to.routes];
  return {
    ...judgeRevision([...blockers, ...warnings], acknowledged),
    transition: { ...backup, from, to, ...kubeconfigsFor(to, backup) },
    overwritten: lostEdits(departing, arriving),
    patches: [],
  };
}

function placeMoveBack(survey: Survey, { from, to }: Backup): Move {
  const origins = new Map(from.claims.map(({ path, holder }) => [path, holder.namespace]));
  const live = new Map(survey.objects.filter(isControlPlane).map((each) => [keyOf(each.metadata), pathOf(each)]));
  const homes = to.claims
    .filter(({ path, holder }) => live.get(keyOf(holder)) === path)
    .map(({ path, holder }) => [keyOf(holder), origins.get(path) ?? ''] as const);
  const untouched = without(from.objects, without(from.objects, to.objects));
  return placeMove(survey, new Map(homes), new Set(untouched.map(idOf)));
}

/** Every object of a kind that was cluster-scoped goes back to cluster scope, those that were made since included. */
function placeScopeBack(survey: Survey, { from, to }: Backup): Move {
  const swapped = new Set(clusterScoped(from.crds).map(({ spec }) => spec.names.kind));
  const copies = byId(without(to.objects, from.objects));
  const placements = survey.objects.map((object) => {
    if (swapped.has(object.kind ?? '')) return { object, namespaces: [''] };
    return { object, namespaces: copies.has(idOf(object)) ? [] : [object.metadata.namespace ?? ''] };
  });

  const owned = new Set(ownedRoutes(survey, placements).map(({ object }) => object));
  const origins = new Map(to.routes.map((route, index) => [idOf(route), from.routes[index]?.metadata.namespace]));
  const routes = survey.routes
    .filter((route) => owned.has(route) || origins.has(idOf(route)))
    .map((object) => ({ object, namespaces: [origins.get(idOf(object)) ?? object.metadata.namespace ?? ''] }));

  const returning = survey.objects.filter(({ kind = '' }) => swapped.has(kind));
  const clashes = [...groupBy(returning, lineageOf).values()].filter(([first, ...others]) =>
    others.some((other) => !isEndpoint(other) || !isSameData(first?.spec, other.spec)),
  );
  const stopsIt = ({ code }: Issue): boolean =>
    ['CrdBeingDeleted', 'SeveralOperators', 'OperatorLeaseHeld'].includes(code);
  const issues = [
    ...issue('AlreadyExists', clashes.flat().map(idOf), { message: 'In cluster scope these would have one name.' }),
    ...[...crdChecks(survey), ...operatorChecks(survey, undefined)].filter(stopsIt),
    ...gitOpsChecks([...survey.crds, ...survey.operators, ...survey.objects]),
  ];
  return { placements, routes, issues };
}

/** Pairs a live object with the form in which the migration left it, even if it has been moved on since. */
function editsSince({ objects, routes }: Layout): (live: KubeObject) => Edited[] {
  const all = [...objects, ...routes];
  const [byPlace, byLineage] = [byId(all), new Map(all.map((object) => [lineageOf(object), object]))];
  return (live) => {
    const saved = byPlace.get(idOf(live)) ?? byLineage.get(lineageOf(live));
    return saved ? [[saved, live]] : [];
  };
}

/** Turns a planned copy into the object that was once in its place, with the edits that were made since. */
function restorer(
  { objects, routes }: Layout,
  placements: Placement<KubeObject>[],
  editedOf: (live: KubeObject) => Edited[],
): <T extends KubeObject>(planned: T) => T {
  const originals = byId<KubeObject>([...objects, ...routes]);
  const relatives = groupBy(placements, ({ object }) => lineageOf(object));
  return <T extends KubeObject>(planned: T): T => {
    const { namespace = '', finalizers } = planned.metadata;
    const original = originals.get(idOf(planned)) as T | undefined;
    const sources = (relatives.get(lineageOf(planned)) ?? []).filter(({ namespaces }) =>
      namespaces.includes(namespace),
    );
    const copies = sources.flatMap(({ object }) => editedOf(object));
    if (!original || copies.length === 0) return planned;
    const carried = carryEdits(original, copies);
    const { status } = planned as { status?: object };
    // An owner that was left off may have gone since, and the garbage collector would then delete what names it.
    const current = new Set(
      sources.flatMap(({ object }) => object.metadata.ownerReferences ?? []).map(({ uid }) => uid),
    );
    const owners = original.metadata.ownerReferences?.filter(({ uid }) => current.has(uid));
    const ownerReferences = owners?.length ? owners : undefined;
    return { ...carried, metadata: { ...carried.metadata, finalizers, ownerReferences }, status };
  };
}

/** The old status, and the old kubeconfig that it names, hold only while the object and its Endpoint are as they were. */
function withStatus(
  object: TenantObject,
  originals: Map<string, TenantObject>,
  restored: Map<string, TenantObject>,
): TenantObject {
  const original = originals.get(idOf(object));
  const endpoint = !isEndpoint(object) && endpointKeyOf(object);
  const ids = [idOf(object), ...(endpoint ? [`${ENDPOINTS.kind} ${endpoint}`] : [])];
  if (!original || ids.some((id) => !isSameData(originals.get(id)?.spec, restored.get(id)?.spec))) return object;
  const isEdited = edits(original, object).length > 0;
  return {
    ...object,
    status: isEdited && original.status ? unobserved(original.status) : original.status,
  } as TenantObject;
}

/** Of the backup's kubeconfigs and their namespaces, those that a control plane of this layout still names. */
export function kubeconfigsFor({ objects }: Layout, backup: Backup): Pick<Backup, 'secrets' | 'managementNamespaces'> {
  const named = new Set(
    objects
      .filter(isControlPlane)
      .map(({ metadata, status }) =>
        keyOf({ namespace: metadata.namespace, name: '', ...status?.kubeconfigSecretRef }),
      ),
  );
  const secrets = backup.secrets.filter(({ metadata }) => named.has(keyOf(metadata)));
  const homes = new Set(secrets.map(({ metadata }) => metadata.namespace));
  return {
    secrets,
    managementNamespaces: backup.managementNamespaces.filter(({ metadata }) => homes.has(metadata.name)),
  };
}
