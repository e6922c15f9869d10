import { expect } from 'vitest';
import { claimRecord, claimRef } from '@/lib/claims/claim';
import { classImpact } from '@/lib/classes/rules';
import { draftControlPlane } from '@/lib/control-planes/draft';
import { buildEndpoint, buildRoute, grantsFor } from '@/lib/endpoints/managed';
import { HTTP_ROUTES } from '@/lib/gateway/kinds';
import { guard } from '@/lib/guards/guard';
import { NAME_LABEL, OPERATOR_FINALIZER } from '@/lib/kplane';
import { keyOf } from '@/lib/kube/object';
import { typeMeta } from '@/lib/kube/resources';
import { planMove } from '@/lib/migration/plan-move';
import { managementNamespace } from '@/lib/names/operator';
import { effectivePolicy, isOwnedBy, pathOf } from '@/lib/schemas/control-plane';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { planResolution } from '@/lib/shared-paths/resolution';
import { meta } from '../routing/objects';
import { NOW, URLS, World } from '../routing/world';
import { destroy } from './fleet';

export const CRDS = { Cluster: kplaneCrds('Cluster').slice(1), Namespaced: kplaneCrds('Namespaced').slice(1) };
export const at = (clusterPath: string, more = {}) => ({ virtual: { clusterPath }, ...more });
export const urlTo = (path: string, origin = URLS.external) => `${origin}/clusters/${path}/control-plane`;

const allow = (problems) => expect(problems.filter(({ blocking }) => blocking)).toEqual([]);
const edited = (object, spec, metadata = {}) => ({
  ...object,
  metadata: { ...object.metadata, ...metadata },
  spec: { ...object.spec, ...spec },
});

/**
 * A World in which a remedy is followed. Its own methods set a fault up, unguarded as kubectl is. Those of `user` are
 * the steps of a remedy, and fail the test if the guards refuse them.
 */
export class Scene extends World {
  user = new User(this);
  /** What a plan reads beside the stores. */
  facts = { crds: CRDS.Namespaced };

  stamp(object) {
    return super.stamp({ ...object, metadata: { uid: crypto.randomUUID(), ...object.metadata } });
  }

  plane(key: string) {
    return this.fleet.controlPlanes.get(meta(key));
  }

  register(key: string, target: string, spec = {}) {
    this.fleet.registrations.set({ metadata: meta(key), spec: { controlPlaneRef: { name: target }, ...spec } });
  }

  claim(path: string, key: string, more = {}) {
    const record = claimRecord({ path, holder: this.fleet.claims.holderFor(meta(key)), seen: true, claimedAt: '' });
    this.fleet.claimRecords.set({ ...record, data: { ...record.data, ...more } });
  }

  unclaim(path: string) {
    this.fleet.claimRecords.delete(claimRef(path));
  }

  /** As the operator does: a finalizer, and a kubeconfig in a management namespace that it makes or adopts. */
  reconcile(key: string, naming = this.fleet.naming) {
    const plane = edited(this.plane(key), {}, { finalizers: [OPERATOR_FINALIZER] });
    const namespace = managementNamespace(plane.metadata, naming).value;
    if (!this.fleet.namespaces.get({ name: namespace }))
      this.namespace(namespace, { [NAME_LABEL]: plane.metadata.name });
    this.fleet.controlPlanes.set({ ...plane, status: { kubeconfigSecretRef: { namespace, name: 'kubeconfig' } } });
  }

  survey() {
    const { fleet, network } = this;
    const all = (store, resource = undefined) =>
      [...store.values()].map((object) => ({ ...(resource && typeMeta(resource)), ...object }));
    const none =
      'dependents unsearched quotas gatewayClasses routeCrds roles bindings operators operatorLeases denials';
    return {
      ...Object.fromEntries(none.split(' ').map((field) => [field, []])),
      takenAt: NOW,
      secretBytes: 0,
      naming: fleet.naming,
      objects: [
        ...all(fleet.endpoints, ENDPOINTS),
        ...all(fleet.controlPlanes, CONTROL_PLANES),
        ...all(fleet.registrations, REGISTRATIONS),
      ],
      classes: all(fleet.classes),
      namespaces: all(fleet.namespaces),
      claims: all(fleet.claimRecords),
      destroyed: all(fleet.destroyedRecords),
      routes: all(fleet.routes, HTTP_ROUTES),
      gateways: all(network.gateways),
      grants: all(network.grants),
      ...this.facts,
    };
  }

  /** Leaves things as a run of the plan does, once the operator has reconciled. */
  carryOut({ blockers, from, to }) {
    expect(blockers).toEqual([]);
    const { controlPlanes, endpoints, registrations, routes } = this.fleet;
    const stores = {
      [CONTROL_PLANES.kind]: controlPlanes,
      [ENDPOINTS.kind]: endpoints,
      [REGISTRATIONS.kind]: registrations,
      [HTTP_ROUTES.kind]: routes,
    };
    for (const name of to.namespaces) this.namespace(name);
    for (const { kind, metadata } of [...from.objects, ...from.routes]) stores[kind].delete(metadata);
    for (const object of [...to.objects, ...to.routes]) stores[object.kind].set(this.stamp(object));
    for (const grant of to.grants) this.network.grants.set(grant);
    for (const { path, holder } of to.claims) {
      this.claim(path, keyOf(holder));
      if (this.plane(keyOf(holder)).status) this.reconcile(keyOf(holder));
    }
    this.facts.crds = CRDS.Namespaced;
  }
}

class User {
  constructor(private readonly scene: Scene) {}

  /** Through Planedeck, which then claims the path and makes the Endpoint, route and grant. */
  create(key: string, input = {}) {
    const { scene } = this;
    const { fleet, network } = scene;
    scene.namespace(meta(key).namespace);
    const { object, problems } = draftControlPlane({ ...meta(key), ...input }, fleet);
    allow(problems);
    const plane = scene.stamp(object);
    fleet.controlPlanes.set(plane);
    scene.claim(pathOf(plane), key);
    const gateway = fleet.classOf(plane)?.spec.gateway;
    const exposure = gateway && { gateway, hostname: fleet.hostOf(plane) };
    fleet.endpoints.set(buildEndpoint(plane, exposure ?? URLS));
    if (exposure) scene.route(buildRoute(plane, exposure));
    if (exposure) network.grants.set(grantsFor(buildRoute(plane, exposure))[0]);
    return pathOf(plane);
  }

  apply(object) {
    allow(guard({ action: 'create', object, platformAdmin: true }, this.scene.fleet));
    this.scene.fleet.controlPlanes.set(object);
  }

  edit(key: string, spec, metadata = {}, store = this.scene.fleet.controlPlanes) {
    const previous = store.get(meta(key));
    const object = edited(previous, spec, metadata);
    allow(guard({ action: 'update', object, previous }, this.scene.fleet));
    store.set(object);
  }

  editRegistration(key: string, spec) {
    this.edit(key, spec, {}, this.scene.fleet.registrations);
  }

  deleteRegistration(key: string) {
    const { fleet } = this.scene;
    allow(guard({ action: 'delete', object: fleet.registrations.get(meta(key)) }, fleet));
    fleet.registrations.delete(meta(key));
  }

  /** Creates or edits an Endpoint, within a tenant's limits unless it is a platform admin who does. */
  expose(key: string, spec, { platformAdmin = false } = {}) {
    const { fleet, network } = this.scene;
    const previous = fleet.endpoints.get(meta(key));
    const object = edited(previous ?? { metadata: meta(key) }, spec);
    const { sharedUrls, allowedOrigins } = network.settings;
    const limits = platformAdmin ? undefined : { shared: Object.values(sharedUrls), origins: allowedOrigins };
    allow(guard({ action: 'expose', object, previous, limits }, fleet));
    fleet.endpoints.set(object);
  }

  /** Points a control plane at a new Endpoint, by default on the shared API server's own addresses. */
  useOwnEndpoint(key: string, urls = {}, rights = {}, metadata = {}) {
    this.expose(`${key}-own`, { ...buildEndpoint(this.scene.plane(key), URLS).spec, ...urls }, rights);
    this.edit(key, { endpointRef: { name: `${meta(key).name}-own` } }, metadata);
  }

  writeClass(next) {
    const { fleet } = this.scene;
    allow(classImpact(fleet.classes.get(next.metadata), next, fleet).problems);
    fleet.classes.set(next);
  }

  /** What it owns goes with it, and the operator deletes its management namespace. */
  delete(key: string) {
    const { fleet } = this.scene;
    const object = this.scene.plane(key);
    allow(guard({ action: 'delete', object }, fleet));
    fleet.controlPlanes.delete(object.metadata);
    for (const store of [fleet.endpoints, fleet.routes])
      for (const each of [...store.values()]) if (isOwnedBy(each, object.metadata)) store.delete(each.metadata);
    if (object.status) fleet.namespaces.delete({ name: fleet.managementNamespaceOf(object) });
    if (effectivePolicy(object, fleet.classOf(object)).policy === 'Destroy') destroy(fleet, pathOf(object));
  }

  /** "Set its deletion policy to Retain, and delete it." */
  retire(key: string) {
    this.edit(key, { deletionPolicy: 'Retain' });
    this.delete(key);
  }

  /** As a platform admin's resolution of a shared path does, by its plan. */
  resolve(path: string, request = {}) {
    const { keeper, evictions } = planResolution(path, request, undefined, this.scene.network, NOW);
    if (keeper) this.scene.claim(path, keyOf(keeper));
    for (const { holder, comeback } of evictions) {
      this.retire(keyOf(holder));
      this.create(keyOf(holder), comeback.input);
    }
  }

  move(key: string, namespace: string) {
    this.scene.carryOut(planMove(this.scene.survey(), { controlPlanes: [meta(key)], namespace }));
  }
}
