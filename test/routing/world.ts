import { claimRecord } from '@/lib/claims/claim';
import { EXPOSURE_FORMAT, exposureRef } from '@/lib/claims/exposure';
import { pathOf } from '@/lib/schemas/control-plane';
import { draftControlPlane } from '@/lib/control-planes/draft';
import { buildEndpoint, buildRoute, grantsFor } from '@/lib/endpoints/managed';
import { Audit } from '@/lib/findings/audit';
import { FULL_RIGHTS, queryFindings } from '@/lib/findings/query';
import { WritableFleet } from '@/lib/fleet/fleet';
import { DEFAULT_SHARED_API_URL, OPERATOR_LEASE } from '@/lib/kplane';
import { Store } from '@/lib/kube/store';
import { explainUrl } from '@/lib/routing/explain';
import { Network } from '@/lib/routing/network';
import { SCHEDULE_ANNOTATIONS } from '@/lib/schemas/lifetime';
import { buildRecord } from '@/lib/state';
import { gateway, gatewayClass, meta, service, slice, tlsPolicy } from './objects';

export const NOW = Date.parse('2030-01-01T00:00:00Z');
export const ago = (seconds: number) => new Date(NOW - seconds * 1000).toISOString();
export const URLS = { internal: DEFAULT_SHARED_API_URL, external: 'https://127.0.0.1:8443' };
export const everywhere = () => true;
export const only = (namespace: string) => (at?: string) => at === namespace;

/** A healthy installation with a Gateway and no control planes, in the stores that the pure rules read. */
export class World {
  fleet = new WritableFleet('namespaced');
  network = new Network(this.fleet, { sharedUrls: URLS, allowedOrigins: [] });
  kubeconfigs = new Store();
  unguardedMembers = 0;
  private age = 1_000_000;

  constructor() {
    this.fleet.classes.set({ metadata: { name: 'starter' }, spec: {} });
    this.fleet.classes.set(gatewayClass());
    this.network.gateways.set(gateway());
    this.network.services.set(service());
    this.network.endpointSlices.set(slice());
    this.network.tlsPolicies.set(tlsPolicy());
    this.renewLease(0);
  }

  renewLease(secondsAgo: number, namespace = 'kplane-system') {
    const spec = { holderIdentity: 'operator', leaseDurationSeconds: 15, renewTime: ago(secondsAgo) };
    this.network.operatorLeases.set({ metadata: { namespace, name: OPERATOR_LEASE }, spec });
  }

  /** Each object is younger than the one before. */
  stamp(object) {
    return { ...object, metadata: { creationTimestamp: ago(this.age--), ...object.metadata } };
  }

  namespace(name: string, labels = undefined) {
    if (labels || !this.fleet.namespaces.get({ name }))
      this.fleet.namespaces.set({ metadata: { name, uid: name, labels } });
  }

  /** Records that a path's credentials have been in other hands. */
  expose(path: string, more = {}) {
    const exposure = { noticedAt: ago(1), causes: [{ code: 'ClusterPathShared' }], ...more };
    this.fleet.exposureRecords.set(buildRecord(EXPOSURE_FORMAT, exposureRef(path).name, exposure));
  }

  route(object) {
    this.fleet.routes.set(this.stamp(object));
  }

  /** A control plane and everything else that creating it through Planedeck leaves, if the guards allow it. */
  create(key: string, className = 'edge') {
    const { namespace, name } = meta(key);
    this.namespace(namespace);
    const { object, problems } = draftControlPlane({ namespace, name, className }, this.fleet);
    if (problems.some(({ blocking }) => blocking)) return undefined;
    const plane = this.add(object);
    const exposure = this.exposureOf(plane);
    this.fleet.endpoints.set(buildEndpoint(plane, exposure ?? URLS));
    if (exposure) {
      const route = buildRoute(plane, exposure);
      this.route(route);
      for (const grant of grantsFor(route)) this.network.grants.set(grant);
    }
    return plane;
  }

  /** A control plane applied with kubectl, with an Endpoint as the kplane CLI writes it unless `urls` is null. */
  apply(key: string, spec = {}, urls = {}, more = {}) {
    const { namespace, name } = meta(key);
    if (namespace) this.namespace(namespace);
    const endpointRef = { name: `${name}-endpoint` };
    const plane = this.add({ ...more, metadata: meta(key, more.metadata), spec: { endpointRef, ...spec } });
    if (urls) {
      const usual = buildEndpoint(plane, URLS).spec;
      this.fleet.endpoints.set({ metadata: { namespace, ...endpointRef }, spec: { ...usual, ...urls } });
    }
    return plane;
  }

  /** What kplane's operator makes for a gateway class: a route with one rule that only rewrites, and no grant. */
  applyBehindGateway(key: string, spec = {}) {
    const plane = this.apply(key, { classRef: { name: 'edge' }, ...spec }, null);
    const exposure = this.exposureOf(plane);
    const route = buildRoute(plane, exposure);
    this.fleet.endpoints.set(buildEndpoint(plane, exposure));
    const [first] = route.spec.rules;
    this.route({ ...route, spec: { ...route.spec, rules: [{ ...first, filters: first.filters.slice(0, 1) }] } });
    return plane;
  }

  /** Has the class `required` ask for snapshots. */
  require(every: string) {
    const annotations = { [SCHEDULE_ANNOTATIONS.every]: every };
    this.fleet.classes.set({ metadata: { name: 'required', annotations }, spec: {} });
  }

  /** A control plane whose class requires a snapshot every hour, and how its snapshots stand. */
  schedule(key: string, standing, storeState = 'on') {
    this.require('1h');
    const plane = this.fleet.controlPlanes.get(meta(key)) ?? this.apply(key, { classRef: { name: 'required' } });
    this.fleet.snapshotStandings.set({ metadata: { name: pathOf(plane) }, ...standing });
    this.fleet.snapshotStoreState = () => storeState;
  }

  editRoute(key: string, spec, more = {}) {
    const route = this.fleet.routes.get(meta(key));
    this.fleet.routes.set({ ...route, spec: { ...route.spec, ...spec }, ...more });
  }

  explain(plane, kind = 'external', canSee = everywhere) {
    return explainUrl(plane, kind, this.network, canSee);
  }

  audit(onChange = undefined) {
    const { network, kubeconfigs } = this;
    return new Audit({ network, kubeconfigs, unguardedMembers: () => this.unguardedMembers }, onChange);
  }

  findings(rights = FULL_RIGHTS, audit = this.audit(), now = NOW) {
    audit.work(now);
    return queryFindings(audit, {}, rights, now).items;
  }

  private add(object) {
    const plane = this.stamp(object);
    const path = pathOf(plane);
    this.fleet.controlPlanes.set(plane);
    if (!this.fleet.claims.of(path)) {
      const holder = this.fleet.claims.holderFor(plane.metadata);
      this.fleet.claimRecords.set(claimRecord({ path, holder, seen: true, claimedAt: ago(this.age) }));
    }
    return plane;
  }

  private exposureOf(plane) {
    const gateway = this.fleet.classOf(plane)?.spec.gateway;
    return gateway && { gateway, hostname: this.fleet.hostnameOf(plane).value };
  }
}
