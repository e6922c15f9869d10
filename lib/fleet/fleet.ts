import { claimRef, destroyedClaim, holderKey, holdsPath, readClaim, type Claim, type Claims } from '../claims/claim';
import { destroyedIn, destroyedRef } from '../claims/destroyed';
import { endpointName } from '../endpoints/managed';
import type { HttpRoute } from '../gateway/kinds';
import { routeFault } from '../gateway/schemas';
import { DEFAULT_PREFIX } from '../kplane';
import type { ConfigMap } from '../kube/core';
import { keyOf, type KubeObject, type Ref } from '../kube/object';
import type { ResourceQuota } from '../kube/quota';
import { Index, Store, type ReadonlyStore } from '../kube/store';
import { Listeners } from '../listeners';
import type { Naming } from '../names/api';
import { customPath } from '../names/cluster-path';
import { managedHostname, operatorHostname, type Hostname } from '../names/hostname';
import { managementNamespace } from '../names/operator';
import { NAMING_PROFILES, type NamingProfile } from '../schemas/enums';
import type { Addon } from '../schemas/addon';
import type { Blueprint, ClusterBlueprint } from '../schemas/blueprint';
import { recordOf } from '../schemas/blueprint-record';
import { endpointKeyOf, pathOf, targetOf, wantsManagedEndpoint } from '../schemas/control-plane';
import { FREEZE_FORMAT, readFreeze, type Freeze } from '../schemas/freeze';
import type { IdleCount } from '../schemas/idle';
import type { ControlPlane, ControlPlaneClass, Endpoint, Registration } from '../schemas/kplane';
import { recordRef } from '../state';
import type { AddonHold, SnapshotStanding, SnapshotStoreState } from './status';
import { Tally } from './tally';

/** The key of every control plane that reports a management namespace, whichever profile gives that name. */
const ANY_PROFILE = '*';

/** What rules and commands get: the same objects and indexes, with no way to change them. */
export type Fleet = {
  readonly [Key in Exclude<keyof WritableFleet, 'setPrefix'>]: WritableFleet[Key] extends Store<infer T>
    ? ReadonlyStore<T>
    : WritableFleet[Key];
};

/**
 * Every object that the guards look at, indexed so that a question about one control plane costs the same in a
 * fleet of any size. It does no I/O: reflectors fill it in the server, and tests fill it by hand.
 */
export class WritableFleet {
  readonly controlPlanes = new Store<ControlPlane>();
  readonly endpoints = new Store<Endpoint>();
  readonly registrations = new Store<Registration>();
  readonly classes = new Store<ControlPlaneClass>();
  readonly blueprints = new Store<Blueprint>();
  readonly clusterBlueprints = new Store<ClusterBlueprint>();
  readonly addons = new Store<Addon>();
  /** The new control planes that wait for their add-ons, under their own names. The add-ons' service supplies them. */
  readonly addonHolds = new Store<KubeObject & { reason: AddonHold }>();
  /** Under the name of each cluster path that has snapshots. The snapshots' service supplies them. */
  readonly snapshotStandings = new Store<KubeObject & SnapshotStanding>();
  /** Under the name of each cluster path whose idleness is being counted. The service that counts it supplies them. */
  readonly idleCounts = new Store<KubeObject & IdleCount>();
  readonly freezeRecords = new Store<ConfigMap>();
  readonly namespaces = new Store<KubeObject>();
  readonly routes = new Store<HttpRoute>();
  readonly claimRecords = new Store<ConfigMap>();
  readonly destroyedRecords = new Store<ConfigMap>();
  /** The records of exposed paths and of unfinished resolutions. The auditor supplies them. */
  readonly exposureRecords = new Store<ConfigMap>();

  readonly quotas = new Store<ResourceQuota>();

  /* A fleet that is filled by hand has no tenants. A cluster's is a `FleetWithTenants`, which overrides these four. */
  /** A namespace's ancestors, nearest first. */
  ancestorsOf: (namespace: string) => string[] = () => [];
  /** The part of a namespace's quota that its projects hold. */
  sharesOf: (namespace: string) => number = () => 0;
  /** Whom to ask for more of a namespace's quota. */
  contactAbove: (namespace: string) => string | undefined = () => undefined;
  /** The classes that a namespace is held to. Undefined is any class. */
  allowedClassesIn: (namespace: string) => string[] | undefined = () => undefined;
  readonly allowedClassChanges = new Listeners<[namespace: string]>();

  /** Whether an add-on that is not in `addons` is known not to exist. */
  knowsAddons: () => boolean = () => true;

  snapshotStoreState: () => SnapshotStoreState = () => 'unknown';

  /** What a control plane held when it was last measured. */
  sizeOf: (controlPlane: ControlPlane) => { objects: number; bytes: number } | undefined = () => undefined;
  readonly sizeChanges = new Listeners<[controlPlane: Ref]>();

  naming: Naming;
  private readonly counts = new Tally([], (object) => this.addonHoldOf(object));
  private claimsByNamespace?: Index<ConfigMap>;
  readonly namingChanges = new Listeners();

  private readonly byPath = new Index(this.controlPlanes, pathOf);
  private readonly byClass = new Index(this.controlPlanes, ({ spec }) => spec.classRef?.name);
  private readonly byBlueprint = new Index(this.controlPlanes, (object) => {
    const record = recordOf(object);
    return record && keyOf(record);
  });
  private readonly byEndpoint = new Index(this.controlPlanes, endpointKeyOf);
  private readonly byProfile = new Index(this.controlPlanes, (object) => this.profilesShownBy(object));
  private readonly byManagementNamespace = new Index(this.controlPlanes, (object) => [
    this.managementNamespaceOf(object),
    managementNamespace(object.metadata, this.naming).value,
  ]);
  private readonly byHostname = new Index(this.controlPlanes, (object) => this.hostOf(object));
  private readonly routesByHostname = new Index(this.routes, (route) =>
    routeFault(route) ? [] : route.spec.hostnames,
  );
  private readonly registrationsByTarget = new Index(this.registrations, (object) => keyOf(targetOf(object)));
  private readonly registrationsByNeed = new Index(this.registrations, namespacesNeededBy);
  private readonly claimsByHolder = new Index(this.claimRecords, (record) => {
    const { holder } = readClaim(record);
    return holder && holderKey(holder);
  });

  readonly claims: Claims = {
    of: (path) => {
      if (this.isDestroyed(path)) return destroyedClaim(path);
      const record = this.claimRecords.get(claimRef(path));
      return record && readClaim(record);
    },
    heldBy: (holder) =>
      this.claimsByHolder
        .get(holderKey(holder))
        .map(readClaim)
        .filter(({ path }) => !this.isDestroyed(path)),
    holderFor: ({ namespace = '', name }) => ({
      namespace,
      namespaceUid: this.namespaces.get({ name: namespace })?.metadata.uid ?? '',
      name,
    }),
  };

  /** Without a fixed profile, the fleet follows the one that most of its control planes show. */
  constructor(private readonly fixedProfile?: NamingProfile) {
    this.naming = { profile: fixedProfile ?? NAMING_PROFILES[0], prefix: DEFAULT_PREFIX };
    this.controlPlanes.subscribe(() => this.followProfile());
    this.controlPlanes.subscribe((next, previous) => this.counts.follow(next, previous));
    this.addonHolds.subscribe((next, previous) => {
      const hold = next ?? previous;
      const controlPlane = hold && this.controlPlanes.get(hold.metadata);
      if (controlPlane) this.counts.followHold(controlPlane, next?.reason, previous?.reason);
    });
    this.classes.subscribe((next, previous) => {
      if (next?.spec.gateway?.hostnameTemplate !== previous?.spec.gateway?.hostnameTemplate) this.byHostname.rebuild();
    });
  }

  get tally(): Tally {
    return this.counts;
  }

  setPrefix(prefix: string): void {
    if (prefix === this.naming.prefix) return;
    this.rename({ ...this.naming, prefix });
    this.byProfile.rebuild();
    this.followProfile();
  }

  /** How many control planes have the management namespace that `naming` predicts, and how many have another. */
  namingAgreement(): { agreeing: number; contradicting: number } {
    const agreeing = this.byProfile.count(this.naming.profile);
    return { agreeing, contradicting: this.byProfile.count(ANY_PROFILE) - agreeing };
  }

  classOf({ spec }: ControlPlane): ControlPlaneClass | undefined {
    return spec.classRef?.name ? this.classes.get({ name: spec.classRef.name }) : undefined;
  }

  addonHoldOf({ metadata }: ControlPlane): AddonHold | undefined {
    return this.addonHolds.get(metadata)?.reason;
  }

  /** On a shared path the snapshots are those of the claim's holder, so nobody else learns of them. */
  snapshotStandingOf(controlPlane: ControlPlane): SnapshotStanding | undefined {
    const path = pathOf(controlPlane);
    const standing = this.snapshotStandings.get({ name: path });
    return standing && holdsPath(this.claims, controlPlane.metadata, path) ? standing : undefined;
  }

  freezeAt(path: string): Freeze | undefined {
    const record = this.freezeRecords.get(recordRef(FREEZE_FORMAT, path));
    return record && readFreeze(record);
  }

  /** Anyone can name another's path in a control plane of their own, so only its holder is frozen and learns why. */
  freezeOf(controlPlane: ControlPlane): Freeze | undefined {
    const path = pathOf(controlPlane);
    const freeze = this.freezeAt(path);
    return freeze && holdsPath(this.claims, controlPlane.metadata, path) ? freeze : undefined;
  }

  idleCountOf(controlPlane: ControlPlane): IdleCount | undefined {
    const count = this.idleCounts.get({ name: pathOf(controlPlane) });
    return count?.uid === controlPlane.metadata.uid ? count : undefined;
  }

  endpointOf({ metadata, spec }: ControlPlane | Registration): Endpoint | undefined {
    return spec.endpointRef && this.endpoints.get({ namespace: metadata.namespace, name: spec.endpointRef.name });
  }

  /** What the operator reports wins over what Planedeck predicts. */
  managementNamespaceOf({ metadata, status }: ControlPlane): string {
    return status?.kubeconfigSecretRef?.namespace ?? managementNamespace(metadata, this.naming).value;
  }

  /** The hostname that the class's gateway gives it; undefined without one, or with an Endpoint of its own. */
  hostnameOf(controlPlane: ControlPlane): Hostname | undefined {
    const template = this.classOf(controlPlane)?.spec.gateway?.hostnameTemplate;
    if (template === undefined) return undefined;
    if (wantsManagedEndpoint(controlPlane)) return managedHostname(template, customPath(pathOf(controlPlane)));
    const { metadata, spec } = controlPlane;
    const operatorMade = !spec.endpointRef || spec.endpointRef.name === endpointName(metadata.name);
    return operatorMade ? operatorHostname(template, metadata.name) : undefined;
  }

  /** The same as text, and undefined too where the template is at fault. */
  hostOf(controlPlane: ControlPlane): string | undefined {
    const hostname = this.hostnameOf(controlPlane);
    return hostname && 'value' in hostname ? hostname.value : undefined;
  }

  usersOfPath(path: string): ControlPlane[] {
    return this.byPath.get(path);
  }

  usersOfClass(name: string): ControlPlane[] {
    return this.byClass.get(name);
  }

  recordersOfBlueprint(blueprint: Ref): ControlPlane[] {
    return this.byBlueprint.get(keyOf(blueprint));
  }

  usersOfEndpoint(endpoint: Ref): ControlPlane[] {
    return this.byEndpoint.get(keyOf(endpoint));
  }

  usersOfManagementNamespace(name: string): ControlPlane[] {
    return this.byManagementNamespace.get(name);
  }

  usersOfHostname(hostname: string): ControlPlane[] {
    return this.byHostname.get(hostname);
  }

  routesFor(hostname: string): HttpRoute[] {
    return this.routesByHostname.get(hostname);
  }

  registrationsOf(controlPlane: Ref): Registration[] {
    return this.registrationsByTarget.get(keyOf(controlPlane));
  }

  registrationsNeeding(namespace: string): Registration[] {
    return this.registrationsByNeed.get(namespace);
  }

  /** Of every holder in a namespace. Only deleting a tenant asks, so the index is built at first need. */
  claimsIn(namespaceUid: string): Claim[] {
    this.claimsByNamespace ??= new Index(this.claimRecords, (record) => readClaim(record).holder?.namespaceUid);
    return this.claimsByNamespace.get(namespaceUid).map(readClaim);
  }

  private isDestroyed(path: string): boolean {
    return this.destroyedRecords.size > 0 && destroyedIn(this.destroyedRecords.get(destroyedRef(path))).has(path);
  }

  private profilesShownBy({ metadata, status }: ControlPlane): string[] {
    // A status without observedGeneration was restored by a migration, and shows the old operator's profile.
    const shown = status?.observedGeneration === undefined ? undefined : status.kubeconfigSecretRef?.namespace;
    if (!shown) return [];
    const fitting = NAMING_PROFILES.filter(
      (profile) => managementNamespace(metadata, { ...this.naming, profile }).value === shown,
    );
    return [ANY_PROFILE, ...fitting];
  }

  private followProfile(): void {
    const profile =
      this.fixedProfile ??
      NAMING_PROFILES.reduce((best, next) => (this.byProfile.count(next) > this.byProfile.count(best) ? next : best));
    if (profile !== this.naming.profile) this.rename({ ...this.naming, profile });
  }

  private rename(naming: Naming): void {
    this.naming = naming;
    this.byManagementNamespace.rebuild();
    this.namingChanges.emit();
  }
}

/** Its own, and those of the Secrets that it names. */
export function namespacesNeededBy({ metadata, spec, status }: Registration): string[] {
  return [metadata, spec.kubeconfigSecretRef, status?.resolvedKubeconfigSecretRef].flatMap(
    (ref) => ref?.namespace ?? [],
  );
}
