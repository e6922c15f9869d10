import { parse } from 'yaml';
import { z } from 'zod';
import { CLAIM_FORMAT } from '@/lib/claims/claim';
import { DESTROYED_FORMAT } from '@/lib/claims/destroyed';
import { grantsFor, type SharedUrls } from '@/lib/endpoints/managed';
import { orUndefined } from '@/lib/errors';
import { GRANTS, HTTP_ROUTES, type HttpRoute, type ReferenceGrant } from '@/lib/gateway/kinds';
import { isTree, MAX_DEPTH } from '@/lib/json';
import {
  DEFAULT_INGRESS_PORT,
  DEFAULT_PREFIX,
  DEFAULT_SHARED_API_URL,
  INGRESS_CONFIG,
  KPLANE_NAMESPACE,
  OPERATOR_CONFIG,
} from '@/lib/kplane';
import type { ConfigMap } from '@/lib/kube/core';
import { keepGitOpsManager } from '@/lib/kube/gitops';
import { keyOf, type Ref } from '@/lib/kube/object';
import { QUOTAS } from '@/lib/kube/quota';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { Index, Store } from '@/lib/kube/store';
import { AS_KUBECTL } from '@/lib/kube/yaml-scalars';
import { Listeners } from '@/lib/listeners';
import type { AnyBlueprint } from '@/lib/schemas/blueprint';
import type { NamingProfile } from '@/lib/schemas/enums';
import { FREEZE_FORMAT } from '@/lib/schemas/freeze';
import {
  ADDONS,
  BLUEPRINTS,
  CLASSES,
  CLUSTER_BLUEPRINTS,
  CONTROL_PLANES,
  ENDPOINTS,
  REGISTRATIONS,
} from '@/lib/schemas/kinds';
import type { Scope } from '@/lib/schemas/scope';
import { recordSelector, recordsOf, STATE_NAMESPACE } from '@/lib/state';
import type { OperatorEtcd } from '@/lib/status/shared-server';
import { FleetWithTenants } from '@/lib/tenants/fleet';
import { HIERARCHIES } from '@/lib/tenants/kinds';
import { TENANTS_FORMAT } from '@/lib/tenants/record';
import type { KubeClient } from '../kube/client';
import type { ClusterConfig } from './config';
import { MigrationWatch } from './migration-watch';
import { Watches } from './watches';

/** A Fleet kept equal to the cluster, unfiltered. */
export class FleetWatch {
  readonly fleet: FleetWithTenants;
  readonly grants = new Store<ReferenceGrant>();
  readonly watches: Watches;
  readonly settings: InstallSettings;
  readonly migrations: MigrationWatch;
  readonly treeWatches;
  readonly hncWatch;
  private readonly controlPlaneWatch;
  private readonly gatewayWatches;
  private routesByGrant?: Index<HttpRoute>;

  constructor(client: KubeClient, flags: SettingFlags & { naming?: NamingProfile; helpUrl?: string }) {
    const fleet = (this.fleet = new FleetWithTenants(flags));
    const watches = (this.watches = new Watches(client));
    const guarding = { feature: 'Changing control planes', guards: true };

    this.controlPlaneWatch = watches.add(CONTROL_PLANES, fleet.controlPlanes, { ...guarding, keep: keepGitOpsManager });
    watches.add(ENDPOINTS, fleet.endpoints, guarding);
    watches.add(CLASSES, fleet.classes, guarding);
    watches.add(NAMESPACES, fleet.namespaces, { ...guarding, metadataOnly: true });
    const records = { ...guarding, namespace: STATE_NAMESPACE };
    watches.add(CONFIG_MAPS, fleet.claimRecords, { ...records, labelSelector: recordSelector(CLAIM_FORMAT) });
    watches.add(CONFIG_MAPS, fleet.destroyedRecords, { ...records, labelSelector: recordSelector(DESTROYED_FORMAT) });
    watches.add(CONFIG_MAPS, fleet.freezeRecords, { ...records, labelSelector: recordSelector(FREEZE_FORMAT) });
    watches.add(REGISTRATIONS, fleet.registrations, { feature: 'Listing Registrations' });
    watches.add(BLUEPRINTS, fleet.blueprints, { feature: 'Using blueprints', keep: shallow });
    watches.add(CLUSTER_BLUEPRINTS, fleet.clusterBlueprints, { feature: 'Using blueprints', keep: shallow });
    const addonWatch = watches.add(ADDONS, fleet.addons, { feature: 'Applying add-ons', keep: keepGitOpsManager });
    fleet.knowsAddons = () => addonWatch.isCurrent;
    this.gatewayWatches = [
      watches.add(HTTP_ROUTES, fleet.routes, { feature: 'Routing through a gateway' }),
      watches.add(GRANTS, this.grants, { feature: 'Routing through a gateway' }),
    ];
    const feature = 'Managing tenants';
    this.treeWatches = [
      watches.add(CONFIG_MAPS, fleet.forest.stored.records, { feature, ...recordsOf(TENANTS_FORMAT) }),
      watches.add(QUOTAS, fleet.quotas, { feature }),
    ];
    this.hncWatch = watches.add(HIERARCHIES, fleet.forest.hierarchies, { feature: "Showing HNC's tree" });

    this.migrations = new MigrationWatch(watches);
    this.settings = new InstallSettings(watches, flags);
    this.settings.changes.add(() => fleet.setPrefix(this.settings.prefix));
    fleet.setPrefix(this.settings.prefix);
  }

  /** Undefined while the ControlPlane CRD is absent. */
  get scope(): Scope | undefined {
    return this.controlPlaneWatch.scope;
  }

  /** Gateway API is installed, and Planedeck may use it. */
  get hasGatewayApi(): boolean {
    return this.gatewayWatches.every(({ state }) => state === 'live');
  }

  /** Only the leader asks, so the index is built at first need. */
  routesNeeding(grant: Ref): HttpRoute[] {
    this.routesByGrant ??= new Index(this.fleet.routes, (route) =>
      grantsFor(route).map(({ metadata }) => keyOf(metadata)),
    );
    return this.routesByGrant.get(keyOf(grant));
  }
}

/** A patch's value may be any JSON, nested deeply enough to overflow the stack. What is left is still too deep to use. */
function shallow<T extends AnyBlueprint>(blueprint: T): T {
  const cut = (value: unknown, levels: number): unknown => {
    if (!isTree(value)) return value;
    if (levels === 0) return null;
    return Array.isArray(value)
      ? value.map((item) => cut(item, levels - 1))
      : Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, cut(inner, levels - 1)]));
  };
  return {
    ...blueprint,
    metadata: { ...blueprint.metadata, managedFields: undefined },
    spec: cut(blueprint.spec, MAX_DEPTH + 1),
  };
}

export type SettingFlags = Pick<ClusterConfig, 'namespacePrefix' | 'sharedApiUrl' | 'externalApiUrl'>;

/** How kplane is installed: what the flags say, else its own ConfigMaps, else what its CLI would have done. */
class InstallSettings {
  readonly changes = new Listeners();
  private readonly operatorConfig: () => string | undefined;
  private readonly ingressPort: () => string | undefined;

  constructor(
    watches: Watches,
    private readonly flags: SettingFlags,
  ) {
    const follow = ({ name, key }: { name: string; key: string }, feature: string): (() => string | undefined) => {
      const store = new Store<ConfigMap>();
      store.subscribe(() => this.changes.emit());
      watches.add(CONFIG_MAPS, store, { feature, namespace: KPLANE_NAMESPACE, fieldSelector: `metadata.name=${name}` });
      return () => store.get({ namespace: KPLANE_NAMESPACE, name })?.data?.[key];
    };
    this.operatorConfig = follow(OPERATOR_CONFIG, "Reading the operator's namespace prefix");
    this.ingressPort = follow(INGRESS_CONFIG, "Reading kplane's ingress port");
  }

  get prefix(): string {
    return this.flags.namespacePrefix ?? (configuredPrefix(this.operatorConfig() ?? '') || DEFAULT_PREFIX);
  }

  get urls(): SharedUrls {
    return {
      internal: this.flags.sharedApiUrl ?? DEFAULT_SHARED_API_URL,
      external: this.flags.externalApiUrl ?? `https://127.0.0.1:${this.port ?? DEFAULT_INGRESS_PORT}`,
    };
  }

  /** The kplane CLI has recorded where its Ingress listens. */
  get hasIngressPort(): boolean {
    return this.port !== undefined;
  }

  /** Where the operator erases data. Undefined without its ConfigMap. */
  get etcd(): OperatorEtcd | undefined {
    return readOperatorConfig(this.operatorConfig() ?? '');
  }

  private get port(): string | undefined {
    return /^\s*(\d{1,5})\s*$/.exec(this.ingressPort() ?? '')?.[1];
  }
}

const operatorConfig = z
  .object({
    managementNamespacePrefix: z.string(),
    etcdEndpoints: z.array(z.string()).nullable(),
    etcdPrefix: z.string().nullable(),
  })
  .partial();

function readOperatorConfig(text: string): z.infer<typeof operatorConfig> | undefined {
  return orUndefined(() => operatorConfig.parse(parse(text, { ...AS_KUBECTL, logLevel: 'error' })));
}

export function configuredPrefix(text: string): string | undefined {
  return readOperatorConfig(text)?.managementNamespacePrefix;
}
