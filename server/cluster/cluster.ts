import type { SharedUrls } from '@/lib/endpoints/managed';
import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { isVisible, type Visibility } from '@/lib/fleet/query';
import { viewOfFleet, type FleetView } from '@/lib/fleet/view';
import type { KubeObject, Ref } from '@/lib/kube/object';
import { NAMESPACES, type Resource } from '@/lib/kube/resources';
import type { Mapper } from '@/lib/mapper/mapper';
import { describeDenial, permission, PLATFORM_ADMIN, type Permission } from '@/lib/rbac/permissions';
import type { Scope } from '@/lib/schemas/scope';
import { BLUEPRINTS, CLASSES, CLUSTER_BLUEPRINTS, CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import { readOnlyRefusal } from '../kube/client';
import type { Actor } from './actor';
import type { ClusterConfig } from './config';
import type { Manager } from './manager';
import type { Watches } from './watches';

/**
 * The operations that commands may ask the service identity for. They stand on this folder, so `server/app/wire.ts`,
 * which builds them, also lists them.
 */
export interface Services {
  /** Whether Planedeck's own roles allow something. They may be those of an older release. */
  serviceCan(wanted: Permission): Promise<boolean>;
}

/** What every command is a function of. */
export interface Context {
  cluster: Cluster;
  actor: Actor;
  /** Aborts when nobody is waiting for the result any more. Long work stops there. */
  signal?: AbortSignal;
}

/** What a command that reads gets, once its actor has been reviewed. */
export interface ReadContext extends Context {
  /** Only what lies in `visibility`. */
  fleet: FleetView;
  /** The namespaces that the review covered. */
  visibility: Visibility;
  services: Services;
  /** Asks a guard, which has to weigh every tenant's objects. Its verdict must name none of them. */
  judge<Verdict>(rule: (whole: Fleet) => Verdict): Verdict;
  /** One object of the fleet as it is now, and not as the cache has it. */
  read<T extends KubeObject>(resource: Resource<T>, ref: Ref): Promise<T | undefined>;
  servedTypes(): Promise<Mapper>;
}

/** What a change gets, since the guards judge it at every turn, and what a platform admin gets. Nothing is filtered. */
export interface WriteContext extends ReadContext {
  fleet: Fleet;
}

type ContextFor<Options> = Options extends { write: true } | { trial: true } ? WriteContext : ReadContext;

interface OpenOptions {
  /** No remembered review will do, since the service identity is about to act on the actor's behalf. */
  now?: boolean;
  /** For a change. It implies `now`, and is refused while the guards cannot be trusted. */
  write?: boolean;
  /** For a preview, or a change that nothing may hold up. The guards judge it, so it gets the whole fleet as a write does. */
  trial?: boolean;
  /** For a call that reports on the cache itself. */
  evenIfLoading?: boolean;
}

interface ListOptions extends OpenOptions {
  named?: string;
  filter?: string;
  /** What the actor must be allowed to do with control planes in a namespace. The default is `list`. */
  verb?: string;
}

const FLEET_KINDS: Resource[] = [CONTROL_PLANES, REGISTRATIONS, CLASSES, BLUEPRINTS, CLUSTER_BLUEPRINTS, NAMESPACES];

/** A management cluster as commands see it: facts that name no tenant, and the one door to the cache. */
export class Cluster {
  readonly name: string;
  readonly server: string;
  readonly config: ClusterConfig;
  readonly signal: AbortSignal;
  readonly watches: Pick<Watches, 'isStale' | 'limitations' | 'stateOf'>;

  constructor(
    private readonly manager: Manager,
    private readonly services: Services,
  ) {
    ({ name: this.name, server: this.server } = manager.clients);
    ({ config: this.config, signal: this.signal, watches: this.watches } = manager);
  }

  get scope(): Scope | undefined {
    return this.manager.scope;
  }

  get hasGatewayApi(): boolean {
    return this.manager.hasGatewayApi;
  }

  get sharedUrls(): SharedUrls {
    return this.manager.settings.urls;
  }

  /** Why nobody can change the fleet just now, whatever their rights. */
  get writeRefusal(): AppError | undefined {
    const { service, migrations, scope, watches } = this.manager;
    if (!service.canWrite) return readOnlyRefusal();
    if (migrations.isFreezing)
      return new AppError('MigrationInProgress', 'A migration is unfinished, so the fleet is read-only until it ends.');
    if (scope === 'Cluster') {
      const message = "kplane's CRDs are cluster-scoped, so the fleet is read-only until it is migrated.";
      return new AppError('MigrationRequired', message);
    }
    const absent = 'kplane\'s CRDs are not installed. A platform admin can run "planedeck install".';
    return watches.guardsRefusal() ?? (scope ? undefined : new AppError('Unavailable', absent));
  }

  /** Why the actor cannot make a change, or null if they can. */
  async writeDenial(actor: Actor, wanted: Permission): Promise<string | null> {
    return this.writeRefusal?.message ?? actor.denial(wanted);
  }

  /** For what one permission covers. A read then sees the fleet only in that permission's namespace. */
  async open<const Options extends OpenOptions = object>(
    actor: Actor,
    wanted: Permission,
    options?: Options,
  ): Promise<ContextFor<Options>> {
    await actor.require(wanted, { now: options?.now ?? options?.write });
    return this.enter(actor, wanted.namespace ? new Set([wanted.namespace]) : 'all', options);
  }

  async openAsAdmin(actor: Actor, options?: OpenOptions): Promise<WriteContext> {
    return { ...(await this.open(actor, PLATFORM_ADMIN, options)), fleet: this.manager.fleet };
  }

  /** For a list. `named` is a further namespace to review. A `filter` that the actor may not list is refused. */
  async openList<const Options extends ListOptions = object>(
    actor: Actor,
    options?: Options,
  ): Promise<ContextFor<Options>> {
    const { filter, named = filter, verb = 'list' } = options ?? {};
    const visibility = await actor.visibility(verb, named);
    if (filter && !isVisible(visibility, filter)) {
      const denial = describeDenial(permission('list', CONTROL_PLANES, { namespace: filter }));
      throw new AppError('Forbidden', denial, { field: 'namespace' });
    }
    return this.enter(actor, visibility, options);
  }

  private enter<Options extends OpenOptions>(
    actor: Actor,
    visibility: Visibility,
    options?: Options,
  ): ContextFor<Options> {
    const { write, trial, evenIfLoading } = options ?? {};
    const { manager } = this;
    // An empty cache must not pass for an empty fleet.
    if (!evenIfLoading && !manager.watches.hasStarted)
      throw new AppError('Unavailable', 'Planedeck is still loading the fleet. Try again in a moment.');
    const refusal = write && this.writeRefusal;
    if (refusal) throw refusal;
    const reading: ReadContext = {
      cluster: this,
      actor,
      fleet: write || trial ? manager.fleet : viewOfFleet(manager.fleet, visibility),
      visibility,
      judge: (rule) => rule(manager.fleet),
      services: this.services,
      read(resource, { namespace, name }) {
        if (!FLEET_KINDS.includes(resource)) throw new Error(`A ${resource.kind} is not part of the fleet.`);
        return manager.service.get(resource, { namespace, name });
      },
      servedTypes: () => manager.service.mapper(),
    };
    return reading as ContextFor<Options>;
  }
}
