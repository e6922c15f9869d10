import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { CONFIG_MAPS, NAMESPACES, ROLE_BINDINGS } from '@/lib/kube/resources';
import { CLASSES, CONTROL_PLANES } from '@/lib/schemas/kinds';

/* What is really there, read from Kubernetes, etcd and the store. It uses none of Planedeck's rules or answers. */

export const ROLES = ['viewer', 'reader', 'editor', 'owner'];
/** What each role may do inside a control plane: nothing, view, or everything. */
const LEVELS = [0, 1, 2, 2];

const KINDS = { configmaps: 'ConfigMap', widgets: 'Widget', customresourcedefinitions: 'CustomResourceDefinition' };
const OBJECT_KEY =
  /^\/registry\/clusters\/([^/]+)\/(?:[^/]+\.[^/]+\/)?(configmaps|widgets|customresourcedefinitions)\/(.+)$/;

export async function observe({ platform: { kube }, etcd, store }) {
  const [planes, classes, bindings, namespaces, keys, records, claims] = await Promise.all([
    ...[CONTROL_PLANES, CLASSES, ROLE_BINDINGS, NAMESPACES].map(async (kind) => (await kube.list(kind)).items),
    etcd.read(/^(?!\/registry\/clusters\/)/),
    kube.list(CONFIG_MAPS, { namespace: 'planedeck-system', labelSelector: 'planedeck.dev/record=frozen' }),
    kube.list(CONFIG_MAPS, { namespace: 'planedeck-system', labelSelector: 'planedeck.dev/record=claim' }),
  ]);
  /** When each frozen cluster path was frozen. */
  const frozen = new Map<string, number>(
    records.items.map(({ metadata, data }) => [
      metadata.name.replace('frozen-', ''),
      Date.parse(JSON.parse(data.freeze).at),
    ]),
  );
  const tenants = namespaces.filter(({ metadata }) => /^tn\d+x$/.test(metadata.name));
  return {
    tenants: tenants.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.name),
    planes: planes.map((plane) => planeOf(plane, classes, frozen)).sort((a, b) => a.key.localeCompare(b.key)),
    frozen,
    /** The tenant that each cluster path's data belongs to, even after its control plane has gone. */
    holders: new Map(claims.items.map(({ metadata, data }) => [metadata.name.replace('claim-', ''), data.namespace])),
    roles: rolesOf(bindings, personOf),
    pipelineRoles: rolesOf(bindings, pipelineOf),
    objects: objectsOf(keys),
    snapshots: snapshotsIn(store),
  };
}

function planeOf({ metadata, spec }, classes, frozen) {
  const { namespace, name, annotations = {}, deletionTimestamp } = metadata;
  const itsClass = classes.find((each) => each.metadata.name === spec.classRef?.name);
  const isProtected = annotations['planedeck.dev/protected'] === 'true';
  const isFrozen = frozen.has(spec.virtual.clusterPath);
  const expiry = Date.parse(annotations['planedeck.dev/expires-at']) || Infinity;
  return {
    namespace,
    name,
    key: `${namespace}/${name}`,
    path: spec.virtual.clusterPath,
    className: spec.classRef?.name,
    destroys: (spec.deletionPolicy ?? itsClass?.spec.deletionPolicy) === 'Destroy',
    isProtected,
    isFrozen,
    expiry,
    /** When it will be deleted if nobody does anything more. */
    goesAt: isProtected || isFrozen ? Infinity : expiry,
    isGoing: deletionTimestamp !== undefined,
  };
}

/** The people are service accounts, which a binding can also name as users. */
export const personOf = ({ name, namespace }) =>
  namespace === 'people' ? name : /^system:serviceaccount:people:(.+)$/.exec(name)?.[1];

/** A pipeline's name is in that of its account, and in a plan. */
export const pipelineOf = ({ name }) => /\bpl\d+x\b/.exec(name)?.[0];

/** Each person's highest role in each tenant, as an index into `ROLES`, by `person tenant`. */
function rolesOf(bindings, nameOf) {
  const roles = new Map<string, number>();
  for (const { metadata, roleRef, subjects = [] } of bindings) {
    const rank = ROLES.indexOf(roleRef.name.replace('planedeck-', ''));
    for (const person of subjects.map(nameOf)) {
      const key = `${person} ${metadata.namespace}`;
      if (person && rank > (roles.get(key) ?? -1)) roles.set(key, rank);
    }
  }
  return roles;
}

/** The objects that the test wrote inside control planes, by `path kind name`. Each holds a marker of its version. */
function objectsOf(keys) {
  const objects = new Map<string, string>();
  for (const [key, value] of keys) {
    const [, path, plural, name] = OBJECT_KEY.exec(atob(key)) ?? [];
    const [marker] = (path && /marker\d+x/.exec(atob(value))) || [];
    if (marker) objects.set(`${path} ${KINDS[plural]} ${name}`, marker);
  }
  return objects;
}

/** The cluster path of each snapshot's file, by the snapshot's id. */
function snapshotsIn(store) {
  const paths = existsSync(store) ? readdirSync(store).filter((name) => !name.startsWith('_')) : [];
  return new Map<string, string>(
    paths.flatMap((path) => {
      const files = existsSync(join(store, path)) ? readdirSync(join(store, path)) : [];
      return files.map((file) => [file.split('.')[0], path]);
    }),
  );
}

/** How far a person gets into a control plane: 0 for not at all, 1 for view and 2 for admin. */
export const levelOf = (state, person, { namespace }) => LEVELS[state.roles.get(`${person} ${namespace}`)] ?? 0;
