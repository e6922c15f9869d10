import { readClaim } from '../claims/claim';
import { changedPaths } from '../claims/destroyed';
import { pathOfRecord } from '../claims/exposure';
import { setsLimits } from '../fleet/class-choice';
import { namespacesNeededBy } from '../fleet/fleet';
import { followRequirements } from '../fleet/schedules';
import { ANY_HOST, covers, isWildcard } from '../gateway/matching';
import type { Gateway, HttpRoute } from '../gateway/kinds';
import { gatewayFault, grantFault } from '../gateway/schemas';
import { reportedOnGateway, reportedOnListener, saysNo } from '../gateway/status';
import { KeyQueue } from '../kube/key-queue';
import { compareText, keyOf, type KubeObject, type Ref } from '../kube/object';
import { Index, type ReadonlyStore } from '../kube/store';
import { managementNamespace } from '../names/operator';
import { ingressHostPaths, keysOverlapping, routeHostPaths, type HostPath } from '../routing/host-path';
import { SERVICE_NAME_LABEL } from '../routing/kinds';
import { usageLimitsOf } from '../schemas/class-limits';
import { endpointKeyOf, ownerNameOf, pathOf, targetOf } from '../schemas/control-plane';
import { frozenPathOf } from '../schemas/freeze';
import type { ControlPlane } from '../schemas/kplane';
import { limitsOf } from '../schemas/lifetime';
import { SortedMultimap } from '../sorted-multimap';
import type { AuditInputs } from './examine';

/** What findings are about: a control plane by its key, a namespace by its name, or a claim by its path. */
export type AuditKey = `${'plane' | 'namespace' | 'claim'}:${string}`;

const EVERYTHING = 'everything';

export const planeKey = (ref: Ref): AuditKey => `plane:${keyOf(ref)}`;

/**
 * Turns each change to an object into the keys that it could affect. A rule that starts to read something new needs
 * a line here, and a change in the property test that compares a running audit with a fresh one.
 */
export class DirtySet {
  /** The control planes by the hosts and paths of their URLs, so that a changed route finds the few that it affects. */
  readonly byHostPath = new SortedMultimap<AuditKey>(compareText);
  private readonly keys = new KeyQueue<AuditKey>();
  /** Lookups that may be large are put off and made once, however many changes ask for them. */
  private readonly lookups = new Map<string, () => void>();

  constructor(private readonly inputs: AuditInputs) {
    this.followFleet();
    this.followNetwork();
  }

  add(key: AuditKey): void {
    this.keys.add(key);
  }

  take(): AuditKey | undefined {
    // A lookup may ask for others, which the loop then reaches too.
    for (const [key, lookUp] of this.lookups) {
      this.lookups.delete(key);
      lookUp();
    }
    return this.keys.take();
  }

  addEverything(): void {
    const { fleet } = this.inputs.network;
    this.later(EVERYTHING, () => {
      this.addPlanes(fleet.controlPlanes.values());
      for (const registration of fleet.registrations.values()) this.add(planeKey(targetOf(registration)));
      for (const { metadata } of fleet.namespaces.values()) this.add(`namespace:${metadata.name}`);
      for (const record of fleet.claimRecords.values()) this.add(`claim:${readClaim(record).path}`);
      for (const { metadata } of fleet.exposureRecords.values()) this.add(`claim:${pathOfRecord(metadata)}`);
    });
  }

  private followFleet(): void {
    const { network, kubeconfigs } = this.inputs;
    const { fleet } = network;
    const byEndpoint = new Index(fleet.registrations, endpointKeyOf);
    fleet.namingChanges.add(() => this.addEverything());
    this.follow(fleet.controlPlanes, ({ metadata }) => this.add(planeKey(metadata)), planeOutline);
    this.follow(
      fleet.controlPlanes,
      (plane) => this.addNeighbours(plane),
      // Age decides which side of a collision stays.
      (plane) => [this.footprintOf(plane), plane.metadata.creationTimestamp, plane.status?.kubeconfigSecretRef?.name],
    );
    this.follow(fleet.registrations, (registration) => {
      this.add(planeKey(targetOf(registration)));
      for (const name of namespacesNeededBy(registration)) this.add(`namespace:${name}`);
    });
    this.follow(fleet.endpoints, ({ metadata }) => {
      this.addPlanes(fleet.usersOfEndpoint(metadata));
      for (const registration of byEndpoint.get(keyOf(metadata))) this.add(planeKey(targetOf(registration)));
    });
    this.follow(
      fleet.classes,
      ({ metadata, spec }) => (spec.gateway ? this.addEverything() : this.addPlanes(fleet.usersOfClass(metadata.name))),
      ({ spec }) => spec,
    );
    this.follow(fleet.classes, () => this.addOutsideClasses(), setsLimits);
    this.follow(
      fleet.classes,
      ({ metadata }) => this.addPlanes(fleet.usersOfClass(metadata.name)),
      (itsClass) => Object.values(usageLimitsOf(itsClass)).map(String),
    );
    fleet.sizeChanges.add((controlPlane) => this.add(planeKey(controlPlane)));
    fleet.allowedClassChanges.add((namespace) => this.addPlanes(fleet.controlPlanes.inNamespace(namespace)));
    this.follow(
      fleet.namespaces,
      ({ metadata: { name } }) => {
        this.addManagementNamespace(name);
        this.addPlanes(fleet.controlPlanes.inNamespace(name));
        this.addRoutesIn(name);
      },
      ({ metadata }) => [metadata.uid, metadata.labels, metadata.deletionTimestamp],
    );
    followRequirements(fleet, ({ metadata }) => this.add(planeKey(metadata)));
    this.follow(fleet.snapshotStandings, ({ metadata }) => this.addPath(metadata.name));
    this.follow(fleet.idleCounts, ({ metadata }) => this.addPath(metadata.name));
    this.follow(fleet.freezeRecords, (record) => this.addPath(frozenPathOf(record)));
    // A class's limits decide whether an expiry is held, and how far it can be extended.
    this.follow(fleet.classes, ({ metadata }) => this.addPlanes(fleet.usersOfClass(metadata.name)), limitsOf);
    this.follow(fleet.claimRecords, (record) => this.addPath(readClaim(record).path));
    this.follow(fleet.exposureRecords, ({ metadata }) => this.addPath(pathOfRecord(metadata)));
    fleet.destroyedRecords.subscribe((next, previous) => {
      if (previous || !this.lookups.has(EVERYTHING))
        for (const path of changedPaths(next, previous)) this.addPath(path);
    });
    this.follow(kubeconfigs, ({ metadata }) => this.addManagementNamespace(metadata.namespace ?? ''));
  }

  private followNetwork(): void {
    const { network } = this.inputs;
    this.follow(network.fleet.routes, (route) => this.addRoute(route));
    this.follow(network.ingresses, (ingress) => this.addHostPaths(ingressHostPaths(ingress)));
    this.follow(network.gateways, (gateway) => this.addGateway(gateway), gatewayOutline);
    this.follow(network.grants, (grant) => {
      if (!grantFault(grant)) for (const { namespace } of grant.spec.from) this.addRoutesIn(namespace);
    });
    this.follow(
      network.tlsPolicies,
      ({ metadata }) =>
        network.sharedServices().some((at) => at.namespace === metadata.namespace) && this.addEverything(),
      ({ spec }) => spec,
    );
    this.follow(
      network.services,
      ({ metadata }) =>
        network.isSharedService(metadata) ? this.addEverything() : this.addRoutesIn(metadata.namespace ?? ''),
      ({ spec }) => spec,
    );
    // Pods come and go all the time. Only a port's gaining its first ready endpoint, or losing its last, matters.
    this.follow(
      network.endpointSlices,
      ({ metadata }) =>
        network.isSharedService({ ...metadata, name: metadata.labels?.[SERVICE_NAME_LABEL] ?? '' }) &&
        this.addEverything(),
      ({ metadata, ports, endpoints }) => [
        metadata.labels?.[SERVICE_NAME_LABEL],
        ports,
        endpoints?.some(({ conditions }) => conditions?.ready !== false),
      ],
    );
  }

  /** Calls `add` with an object's old and new state. With `outline`, a change that leaves the outline alone is ignored. */
  private follow<T extends KubeObject>(
    store: ReadonlyStore<T>,
    add: (object: T) => unknown,
    outline?: (object: T) => unknown,
  ): void {
    store.subscribe((next, previous) => {
      // While the fleet loads, all that exists is about to be looked at anyway.
      if (!previous && this.lookups.has(EVERYTHING)) return;
      if (outline && next && previous && JSON.stringify(outline(next)) === JSON.stringify(outline(previous))) return;
      if (previous) add(previous);
      if (next) add(next);
    });
  }

  private later(key: string, lookUp: () => void): void {
    this.lookups.set(key, lookUp);
  }

  private addPlanes(planes: Iterable<ControlPlane>): void {
    for (const { metadata } of planes) this.add(planeKey(metadata));
  }

  /** Those whose class is missing or not allowed. Their findings name the classes to choose from. */
  private addOutsideClasses(): void {
    const { fleet } = this.inputs.network;
    this.later('classes', () => {
      for (const { metadata, spec } of fleet.controlPlanes.values()) {
        const name = spec.classRef?.name;
        const isMissing = !name || !fleet.classes.get({ name });
        if (isMissing || fleet.allowedClassesIn(metadata.namespace ?? '')?.includes(name) === false)
          this.add(planeKey(metadata));
      }
    });
  }

  /** The names over which a control plane can collide with another. */
  private footprintOf(plane: ControlPlane): { path: string; namespaces: string[]; hostname?: string } {
    const { fleet } = this.inputs.network;
    return {
      path: pathOf(plane),
      namespaces: [fleet.managementNamespaceOf(plane), managementNamespace(plane.metadata, fleet.naming).value],
      hostname: fleet.hostOf(plane),
    };
  }

  private addNeighbours(plane: ControlPlane): void {
    const { path, namespaces, hostname } = this.footprintOf(plane);
    this.addPath(path);
    for (const name of namespaces) this.addManagementNamespace(name);
    if (hostname) this.addHostname(hostname);
  }

  private addPath(path: string): void {
    this.add(`claim:${path}`);
    this.later(`path:${path}`, () => this.addPlanes(this.inputs.network.fleet.usersOfPath(path)));
  }

  private addManagementNamespace(name: string): void {
    this.add(`namespace:${name}`);
    this.later(`namespace:${name}`, () => {
      const { fleet } = this.inputs.network;
      this.addPlanes(fleet.usersOfManagementNamespace(name));
      for (const registration of fleet.registrationsNeeding(name)) this.add(planeKey(targetOf(registration)));
    });
  }

  private addHostname(hostname: string): void {
    this.later(`hostname:${hostname}`, () => this.addPlanes(this.inputs.network.fleet.usersOfHostname(hostname)));
  }

  private addHostPaths(hostPaths: HostPath[]): void {
    for (const { hostname, clusterPath } of hostPaths) {
      this.later(`host-path:${hostname}/${clusterPath}`, () => {
        const isCovered = (key: string): boolean => !key.includes('/') && covers(hostname, key);
        const hosts = isWildcard(hostname) ? this.byHostPath.keys().filter(isCovered) : [hostname];
        for (const key of hosts.flatMap((host) => keysOverlapping({ hostname: host, clusterPath })))
          for (const plane of this.byHostPath.unsorted(key)) this.add(plane);
      });
    }
  }

  private addRoute(route: HttpRoute): void {
    // The second is whose name a recreated route would take.
    for (const name of [ownerNameOf(route), /^(.+)-route$/.exec(route.metadata.name)?.[1]]) {
      if (name) for (const ref of [{ ...route.metadata, name }, { name }]) this.add(planeKey(ref));
    }
    const hostPaths = routeHostPaths(route);
    for (const { hostname } of hostPaths) this.addHostname(hostname);
    this.addHostPaths(hostPaths);
  }

  private addRoutesIn(namespace: string): void {
    this.later(`routes:${namespace}`, () => {
      for (const route of this.inputs.network.fleet.routes.inNamespace(namespace)) this.addRoute(route);
    });
  }

  private addGateway(gateway: Gateway): void {
    for (const route of this.inputs.network.routesUnder(gateway.metadata)) this.addRoute(route);
    if (gatewayFault(gateway)) return;
    this.addHostPaths(gateway.spec.listeners.map(({ hostname = ANY_HOST }) => ({ hostname, clusterPath: '' })));
  }
}

/** Most changes in a fleet are to conditions, which no rule reads. */
function planeOutline({ metadata, spec, status }: ControlPlane): unknown {
  return [{ ...metadata, resourceVersion: undefined }, spec, status?.kubeconfigSecretRef];
}

/** A Gateway's status counts its routes, so it changes with every new control plane. That must not touch the others. */
function gatewayOutline(gateway: Gateway): unknown {
  const listeners = gatewayFault(gateway) ? [] : gateway.spec.listeners;
  const reports = [reportedOnGateway(gateway), ...listeners.map(({ name }) => reportedOnListener(gateway, name))];
  return [gateway.spec, reports.map(saysNo)];
}
