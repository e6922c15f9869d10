import { ownerNameOf } from '../schemas/control-plane';
import { backendOf, type SharedUrls } from '../endpoints/managed';
import { parseHttpUrl, serviceNamedBy } from '../endpoints/urls';
import type { Fleet } from '../fleet/fleet';
import { gatewayRefOf, permits, type ServiceRef } from '../gateway/references';
import { ANY_HOST, patternsFor } from '../gateway/matching';
import { gatewayFault, grantFault, routeFault, tlsPolicyFault } from '../gateway/schemas';
import type { BackendTlsPolicy, Gateway, HttpRoute, ReferenceGrant } from '../gateway/kinds';
import { DEFAULT_BACKEND, DEFAULT_SHARED_API_URL } from '../kplane';
import type { CustomResourceDefinition, Deployment, Lease } from '../kube/core';
import { keyOf, refOf, type KubeObject, type Ref } from '../kube/object';
import type { Resource } from '../kube/resources';
import { Index, Store } from '../kube/store';
import { Listeners } from '../listeners';
import { SERVICE_NAME_LABEL, type EndpointSlice, type Ingress, type Service } from './kinds';
import { keysOfHostPath, keysOverlapping, ingressHostPaths, routeHostPaths, type HostPath } from './host-path';
import { UNASKED, type Impersonation, type ServerReport } from './server-report';

/** What Planedeck's own configuration says. Unlike the objects, no tenant can write it. */
export interface Settings {
  sharedUrls: SharedUrls;
  allowedOrigins: string[];
}

/** An API that is `absent` has no objects. Of one that is `unreadable` nothing is known. */
export type Availability = 'available' | 'absent' | 'unreadable';

/** Halfway through one, much that looks wrong is as it should be. */
export interface UnfinishedMigration {
  kind: 'scope' | 'move';
  /** False once it waits only for the operator. */
  isUnderWay: boolean;
  /** Of a move, where its journal has them. */
  namespaces?: string[];
}

/** The objects that carry a fleet's traffic, indexed like the fleet itself, and as free of I/O. */
export class Network {
  readonly gateways = new Store<Gateway>();
  readonly gatewayClasses = new Store<KubeObject>();
  readonly routeCrds = new Store<CustomResourceDefinition>();
  readonly tlsPolicies = new Store<BackendTlsPolicy>();
  readonly ingresses = new Store<Ingress>();
  readonly services = new Store<Service>();
  readonly endpointSlices = new Store<EndpointSlice>();
  readonly serverDeployments = new Store<Deployment>();
  readonly operatorLeases = new Store<Lease>();
  serverReport: ServerReport = UNASKED;
  /** One answer for each way in. It is empty until there is a control plane to ask through. */
  impersonation: Impersonation[] = [];
  migrations: UnfinishedMigration[] = [];
  /** Called for a change that none of the stores announces. */
  readonly resets = new Listeners();

  private readonly gatewaysByHostname = new Index(this.gateways, (gateway) =>
    gatewayFault(gateway) ? [] : gateway.spec.listeners.map(({ hostname = ANY_HOST }) => hostname),
  );
  private readonly policiesByNamespace = new Index(this.tlsPolicies, (policy) =>
    tlsPolicyFault(policy) ? undefined : policy.metadata.namespace,
  );
  private readonly ingressesByHostPath = new Index(this.ingresses, (object) =>
    ingressHostPaths(object).flatMap(keysOfHostPath),
  );
  private readonly slicesByService = new Index(this.endpointSlices, ({ metadata }) =>
    keyOf({ ...metadata, name: metadata.labels?.[SERVICE_NAME_LABEL] ?? '' }),
  );
  private readonly grantsByPair: Index<ReferenceGrant>;
  private readonly routesByHostPath: Index<HttpRoute>;
  private readonly routesByOwner: Index<HttpRoute>;
  private readonly routesByGateway: Index<HttpRoute>;

  private readonly gaps = new Map<string, Availability>();
  private configured: string[] = [];
  private shared: Set<string> | undefined;

  constructor(
    readonly fleet: Fleet,
    /** Change them with `configure`. */
    public settings: Settings,
    readonly grants = new Store<ReferenceGrant>(),
  ) {
    this.grantsByPair = new Index(grants, (grant) =>
      grantFault(grant) ? [] : grant.spec.from.map(({ namespace }) => `${namespace}/${grant.metadata.namespace}`),
    );
    this.routesByHostPath = new Index(fleet.routes, (route) => routeHostPaths(route).flatMap(keysOfHostPath));
    // A cluster-scoped control plane's route may be in any namespace, so it is filed under the bare name as well.
    this.routesByOwner = new Index(fleet.routes, (route) => {
      const name = ownerNameOf(route);
      return name === undefined ? [] : [name, keyOf({ ...route.metadata, name })];
    });
    this.routesByGateway = new Index(fleet.routes, (route) => {
      const parents = routeFault(route) ? [] : (route.spec.parentRefs ?? []);
      return parents.flatMap((parent) => gatewayRefOf(route, parent) ?? []).map(keyOf);
    });
    fleet.classes.subscribe(() => (this.shared = undefined));
    this.configure(settings);
  }

  configure(settings: Settings): void {
    this.settings = settings;
    this.configured = Object.values(settings.sharedUrls).flatMap((url: string) => parseHttpUrl(url)?.origin ?? []);
    this.shared = undefined;
  }

  availabilityOf({ kind }: Resource): Availability {
    return this.gaps.get(kind) ?? 'available';
  }

  setAvailability({ kind }: Resource, availability: Availability): void {
    this.gaps.set(kind, availability);
  }

  /** Whether the configuration gives this origin as the shared API server's. */
  isConfigured({ origin }: URL): boolean {
    return this.configured.includes(origin);
  }

  get scopeChange(): UnfinishedMigration | undefined {
    return this.migrations.find(({ kind }) => kind === 'scope');
  }

  /** The Services that kplane's defaults, the configuration or a class name as the shared API server. */
  sharedServices(): Ref[] {
    return [...this.sharedKeys()].map(refOf);
  }

  isSharedService(service: Ref): boolean {
    return this.sharedKeys().has(keyOf(service));
  }

  gatewaysFor(host: string): Gateway[] {
    return [...new Set(patternsFor(host).flatMap((pattern) => this.gatewaysByHostname.get(pattern)))];
  }

  routesOn(hostPath: HostPath): HttpRoute[] {
    return onHostPath(this.routesByHostPath, hostPath);
  }

  ingressesOn(hostPath: HostPath): Ingress[] {
    return onHostPath(this.ingressesByHostPath, hostPath);
  }

  routesOwnedBy(controlPlane: Ref): HttpRoute[] {
    return this.routesByOwner.get(keyOf(controlPlane));
  }

  routesUnder(gateway: Ref): HttpRoute[] {
    return this.routesByGateway.get(keyOf(gateway));
  }

  grantFor(routeNamespace: string, service: ServiceRef): ReferenceGrant | undefined {
    const grants = this.grantsByPair.get(`${routeNamespace}/${service.namespace}`);
    return grants.find((grant) => permits(grant, routeNamespace, service));
  }

  policiesIn(namespace: string): BackendTlsPolicy[] {
    return this.policiesByNamespace.get(namespace);
  }

  /** An endpoint that does not say is ready, as the EndpointSlice API has it. */
  readyEndpoints(service: Ref, portName?: string): number {
    const addresses = this.slicesByService
      .get(keyOf(service))
      .filter(({ ports }) => portName === undefined || ports?.some(({ name = '' }) => name === portName))
      .flatMap(({ endpoints }) => endpoints ?? [])
      .filter(({ conditions }) => conditions?.ready !== false)
      .map(({ addresses }) => addresses[0]);
    return new Set(addresses).size;
  }

  private sharedKeys(): Set<string> {
    if (this.shared) return this.shared;
    const ofUrls = [DEFAULT_SHARED_API_URL, this.settings.sharedUrls.internal].flatMap(
      (url) => serviceNamedBy(parseHttpUrl(url)) ?? [],
    );
    const ofClasses = [...this.fleet.classes.values()].flatMap(({ spec }) =>
      spec.gateway ? backendOf(spec.gateway) : [],
    );
    return (this.shared = new Set([DEFAULT_BACKEND, ...ofUrls, ...ofClasses].map(keyOf)));
  }
}

function onHostPath<T extends KubeObject>(index: Index<T>, { hostname, clusterPath }: HostPath): T[] {
  const keys = patternsFor(hostname).flatMap((pattern) => keysOverlapping({ hostname: pattern, clusterPath }));
  return [...new Set(keys.flatMap((key) => index.get(key)))];
}
