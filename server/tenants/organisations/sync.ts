import { isDeepStrictEqual } from 'node:util';
import { AppError } from '@/lib/errors';
import { UPDATE_ROLES } from '@/lib/install/roles';
import type { RoleBinding } from '@/lib/kube/core';
import { NAMESPACES, ROLE_BINDINGS } from '@/lib/kube/resources';
import { Index } from '@/lib/kube/store';
import { bindingChanges, describeSubjects, withoutGains } from '@/lib/organisations/bindings';
import { statusOf, type Progress } from '@/lib/organisations/status';
import { specFaults, wantedTree } from '@/lib/organisations/wanted';
import { declarationEvents } from '@/lib/tenants/events';
import { hasItsCopies } from '@/lib/tenants/inherit';
import { tenantPermission } from '@/lib/tenants/kinds';
import {
  declaredBindings,
  declaredTenants,
  ORGANISATIONS,
  type DeclaredTenant,
  type Organisation,
} from '@/lib/tenants/organisation';
import { memberRoleOf } from '@/lib/tenants/subjects';
import { awaitsNamespace, isMadeFor, Tree, type Entry } from '@/lib/tenants/tree';
import { writeRolesOfTree } from '@/lib/tenants/write-roles';
import type { Context } from '../../cluster/cluster';
import type { Manager } from '../../cluster/manager';
import { seenIn, untilCached } from '../../cluster/seen';
import { toAppError } from '../../kube/app-error';
import { ignoring, isKubeError, isOutage } from '../../kube/errors';
import { observe } from '../../kube/observe';
import { WorkQueue } from '../../kube/queue';
import { mapAtOnce } from '../../process/timing';
import { eventually, grantableBindings, isEnforced, openTree, requireWebhook, type TreeContext } from '../change';
import { Tenants } from '../tenants';

const ORGANISATIONS_AT_ONCE = 8;
const RECHECK_MS = 1_000;
/** A refused quota may fit once a control plane has gone, which is no change to the tree. */
const RETRY_FAULTS_MS = 30_000;

/** Has the leader keep the tree as the Organisation objects declare it. An object that goes leaves everything in place. */
export function reconcileOrganisations(manager: Manager, system: Context, { watch }: Tenants): void {
  const { forest, changes } = watch;

  async function reconcile(name: string, signal: AbortSignal): Promise<number | void> {
    const organisation = forest.organisations.get({ name });
    if (!organisation || organisation.metadata.deletionTimestamp) return;
    if (!watch.organisations.isCurrent || (watch.refusal() && forest.stored.isReadable)) return RECHECK_MS;

    const progress = await apply(organisation, signal);
    // The newer object that overtook this one is in the queue already.
    if (!progress) return;
    const status = statusOf(organisation, progress, new Date());
    if (!isDeepStrictEqual(status, organisation.status)) {
      const patch = { metadata: { uid: organisation.metadata.uid }, status };
      const written = await manager.service
        .patch(ORGANISATIONS, { name }, patch, { subresource: 'status' })
        .catch(ignoring(404));
      if (written) await seenIn(forest.organisations, written);
    }
    if (progress.faults.length > 0) return RETRY_FAULTS_MS;
    if (progress.pending.length > 0) return RECHECK_MS;
  }

  async function apply(organisation: Organisation, signal: AbortSignal): Promise<Progress | undefined> {
    const wanted = tenantPermission('update');
    const refusal = (await system.actor.can(wanted))
      ? (system.cluster.writeRefusal ?? watch.refusal())
      : new AppError('Forbidden', `Planedeck's own roles are too old for this. ${UPDATE_ROLES}`);
    if (refusal) return { faults: [refusal], pending: [] };
    const opened = await openTree(system, wanted);
    return new OrganisationSync({ ...opened, signal }, organisation).run();
  }

  const byTenant = new Index(forest.organisations, (organisation) => [...declaredTenants(organisation).keys()]);
  manager.lead((signal) => {
    const queue = new WorkQueue('applying an Organisation', (name) => reconcile(name, signal), {
      signal,
      concurrency: ORGANISATIONS_AT_ONCE,
    });
    observe(forest.organisations, signal, ({ metadata }) => queue.add(metadata.name));
    changes.add((namespace) => byTenant.get(namespace).forEach(({ metadata }) => queue.add(metadata.name)), signal);
  });
}

const WRITES_AT_ONCE = 8;
/** The removal of a member's copies never has to queue behind the first copies of more new tenants than this. */
const OPENED_AT_ONCE = 50;

/**
 * One attempt to make the cluster as an Organisation declares it. It deletes no tenant. Every step can be repeated, so
 * the attempt stops wherever it is once the object changes, and the next one begins again with the removals.
 */
class OrganisationSync {
  private readonly name: string;
  private readonly tenants: DeclaredTenant[];
  private readonly faults: AppError[] = [];

  constructor(
    private readonly opened: TreeContext,
    private readonly organisation: Organisation,
  ) {
    this.name = organisation.metadata.name;
    this.tenants = [...declaredTenants(organisation).values()];
  }

  /** Resolves to undefined if it was overtaken. */
  async run(): Promise<Progress | undefined> {
    const { forest, fleet } = this.opened;
    const invalid = specFaults(this.organisation, fleet.naming.prefix);
    if (invalid.length > 0) return { faults: invalid, pending: [] };

    await this.each(this.tenants, (tenant) => this.takeAccess(tenant));
    // If a member could not be removed, new and moved projects would inherit their role.
    const mayGrow = this.faults.length === 0;
    if (mayGrow) await this.each([this.organisation], () => this.storeTree());
    // After the tree, so that someone who joins a project never reaches what the same commit moves out of it.
    const existing = new Set(this.tenants.filter(({ name }) => this.isOurs(name)));
    await this.each([...existing], (tenant) => this.giveAccess(tenant));
    if (mayGrow) await this.createTenants();
    const created = this.tenants.filter((tenant) => !existing.has(tenant));
    await this.each(created, (tenant) => this.giveAccess(tenant));
    if (this.isOvertaken()) return undefined;
    const isSettled = (name: string): boolean =>
      this.isOurs(name) && isEnforced(forest, name) && hasItsCopies(forest, name);
    return { faults: this.faults, pending: this.tenants.flatMap(({ name }) => (isSettled(name) ? [] : name)) };
  }

  private isOvertaken(): boolean {
    const { uid, generation } = this.organisation.metadata;
    const latest = this.opened.forest.organisations.get({ name: this.name })?.metadata;
    return latest?.uid !== uid || latest?.generation !== generation || this.opened.signal?.aborted === true;
  }

  /** One refusal does not stop the other items. Nothing is still being written when this ends. */
  private async each<T>(items: T[], apply: (item: T) => Promise<unknown>): Promise<void> {
    const setbacks: unknown[] = [];
    await mapAtOnce(WRITES_AT_ONCE, items, async (item) => {
      if (setbacks.length > 0 || this.isOvertaken()) return;
      await apply(item).catch((error: unknown) => {
        // These say nothing of the object, and the whole attempt is made again.
        if (isOutage(error) || isKubeError(error, 409) || toAppError(error).code === 'Unavailable')
          setbacks.push(error);
        else this.faults.push(toAppError(error));
      });
    });
    if (setbacks.length > 0) throw setbacks[0];
  }

  private isOurs(name: string): boolean {
    return this.opened.forest.declarationOf(name)?.organisation.metadata.name === this.name;
  }

  private async storeTree(): Promise<void> {
    const { forest, fleet } = this.opened;
    const usedIn = (namespace: string): number => fleet.controlPlanes.inNamespace(namespace).length;
    const change = (present: Tree): Tree => {
      const wanted = wantedTree(forest, present, this.organisation, usedIn, new Date());
      if (wanted !== present)
        requireWebhook(this.opened, 'spec', (gap) => writeRolesOfTree(forest, gap, present, wanted));
      return wanted;
    };
    // Most attempts find nothing to change, which the cache can tell.
    const cached = new Tree(forest.tree.subtree(this.name));
    if (change(cached) === cached) return;
    // Another organisation's record may remember a name as that of a tenant that has left it.
    const remembered = this.tenants.flatMap(({ name }) => (forest.tree.formerOf(name) ? name : []));
    await this.changeTree(change, remembered);
  }

  private async changeTree(change: (tree: Tree) => Tree, others: string[] = []): Promise<void> {
    const { writer, actor } = this.opened;
    const { before, tree } = await writer.change([this.name, ...others], change);
    actor.record(...tree.subtree(this.name).flatMap((entry) => declarationEvents(before.get(entry.name), entry)));
  }

  /**
   * A namespace inherits nothing until its UID is in the tree. All of them are made before the first is recorded, so a
   * member whom a newer commit removes in that time never has a role in any.
   */
  private async createTenants(): Promise<void> {
    const { forest, tenants } = this.opened;
    const uids = new Map<string, string>();
    const reserved = forest.tree.subtree(this.name).filter(awaitsNamespace);
    await this.each(reserved, async (entry) => {
      const { name } = entry;
      const isWanted = declaredTenants(this.organisation).has(name) && !forest.namespaces.get({ name });
      const uid = (isWanted && (await tenants.createNamespace(entry))) || (await this.uidMadeFor(entry));
      if (uid) uids.set(name, uid);
    });
    // The next attempt tells from the cache which reservations have a namespace.
    await untilCached(forest.namespaces, () => [...uids.keys()].every((name) => forest.namespaces.get({ name })));

    const made = reserved.filter(({ name }) => uids.has(name));
    while (made.length > 0 && !this.isOvertaken()) {
      const batch = new Map(made.splice(0, OPENED_AT_ONCE).map(({ name, busySince }) => [name, busySince]));
      const recorded = (entry: Entry): Entry =>
        awaitsNamespace(entry) && batch.get(entry.name) === entry.busySince
          ? { ...entry, uid: uids.get(entry.name) ?? '', busySince: undefined }
          : entry;
      await this.changeTree(({ entries, former }) => new Tree(entries.map(recorded), former));
      const isDone = (): boolean => [...batch.keys()].every((name) => hasItsCopies(forest, name));
      if (made.length > 0) await eventually(this.opened, () => this.isOvertaken() || isDone());
    }
  }

  /** The UID of a namespace that an earlier attempt made for this reservation. */
  private async uidMadeFor(entry: Entry): Promise<string | undefined> {
    const { name } = entry;
    const namespace = this.opened.forest.namespaces.get({ name }) ?? (await this.opened.read(NAMESPACES, { name }));
    return isMadeFor(entry, namespace?.metadata) ? namespace?.metadata.uid : undefined;
  }

  private async takeAccess(tenant: DeclaredTenant): Promise<void> {
    const { name } = tenant;
    if (this.isOurs(name))
      await this.applyBindings(name, withoutGains(this.opened.forest, name, declaredBindings(this.name, tenant)));
  }

  private async giveAccess(tenant: DeclaredTenant): Promise<void> {
    if (!this.isOurs(tenant.name)) return;
    const { wanted, refusal } = grantableBindings(this.opened, tenant.name, declaredBindings(this.name, tenant));
    await this.applyBindings(tenant.name, wanted);
    if (refusal) throw refusal;
  }

  /** Adds before it removes, so that whoever changes role is never without one. */
  private async applyBindings(namespace: string, wanted: RoleBinding[]): Promise<void> {
    const { forest, actor, writer } = this.opened;
    const { missing, trimmed, emptied, surplus } = bindingChanges(forest, namespace, wanted);
    if (missing.length + trimmed.length + emptied.length + surplus.length === 0) return;

    await writer.requireLinked([forest.tenant(namespace)]);
    const record = (action: string): void => actor.record({ namespace, restricted: true, action });
    await mapAtOnce(WRITES_AT_ONCE, missing, async (binding) => {
      if (this.isOvertaken()) return;
      const current = forest.bindings.get(binding.metadata);
      // A binding's role cannot be changed.
      const isOther = current && memberRoleOf(current) !== memberRoleOf(binding);
      if (isOther) await actor.client.delete(ROLE_BINDINGS, current.metadata);
      const { resourceVersion } = (!isOther && current?.metadata) || {};
      const object = { ...binding, metadata: { ...binding.metadata, resourceVersion } };
      await seenIn(forest.bindings, await actor.client[resourceVersion ? 'update' : 'create'](ROLE_BINDINGS, object));
      record(`gave the ${describeSubjects(binding)} the role ${memberRoleOf(binding)}`);
    });
    if (this.isOvertaken()) return;
    await mapAtOnce(WRITES_AT_ONCE, trimmed, async (rest) =>
      seenIn(forest.bindings, await actor.client.update(ROLE_BINDINGS, rest)),
    );
    const remove = async (binding: RoleBinding): Promise<void> => {
      await actor.client.delete(ROLE_BINDINGS, binding.metadata);
      await seenIn(forest.bindings, binding, { deleted: true });
    };
    await mapAtOnce(WRITES_AT_ONCE, emptied, remove);
    await mapAtOnce(WRITES_AT_ONCE, surplus, async (binding) => {
      await remove(binding);
      record(`took the role ${memberRoleOf(binding)} from the ${describeSubjects(binding)}`);
    });
  }
}
