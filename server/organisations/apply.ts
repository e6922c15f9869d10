import { isDeepStrictEqual } from 'node:util';
import type { AppError } from '@/lib/errors';
import type { RoleBinding } from '@/lib/kube/core';
import { NAMESPACES, ROLE_BINDINGS } from '@/lib/kube/resources';
import { declaredBindings, declaredTenants, type DeclaredTenant } from '@/lib/tenants/declared';
import { bindingChanges, describeSubjects } from '@/lib/organisations/bindings';
import { specFaults, takeoverRefusal } from '@/lib/organisations/faults';
import type { Organisation } from '@/lib/tenants/organisation';
import type { Progress } from '@/lib/organisations/status';
import { memberRoleOf } from '@/lib/tenants/copies';
import { DETAIL_KEYS } from '@/lib/tenants/details';
import { repairsFor } from '@/lib/tenants/inherit';
import type { Tree } from '@/lib/tenants/tree';
import { seenIn } from '../cluster/seen';
import { toAppError } from '../kube/app-error';
import { isKubeError, isOutage } from '../kube/errors';
import { mapAtOnce } from '../process/timing';
import { placeTenant } from '../tenants/adopt';
import { isEnforced, type OpenedTree } from '../tenants/change';
import { makeTenant } from '../tenants/create';
import { changeDetails } from '../tenants/details';
import { changeQuota } from '../tenants/quota';
import { grantableBindings } from '../tenants/write-roles';

const WRITES_AT_ONCE = 8;

/** One attempt to make the tree as an Organisation declares it, by the commands that a person would use. It deletes no tenant. */
export class Application {
  private readonly name: string;
  private readonly tenants: DeclaredTenant[];

  constructor(
    private readonly opened: OpenedTree,
    private readonly organisation: Organisation,
  ) {
    this.name = organisation.metadata.name;
    this.tenants = [...declaredTenants(organisation).values()];
  }

  async run(): Promise<Progress> {
    const { forest, fleet } = this.opened;
    const invalid = specFaults(this.organisation, fleet.naming.prefix);
    if (invalid.length > 0) return { faults: invalid, pending: [] };

    // Taking a member's access away must not wait for a quota that does not fit.
    const early = await this.each(this.tenants, (tenant) => this.applyMembers(tenant));
    const unplaced = await this.applyTree();
    const late = await this.each(
      this.tenants.filter((tenant) => !early.has(tenant)),
      (tenant) => this.applyMembers(tenant),
    );
    const described = await this.each(this.tenants, (tenant) => this.applyDetails(tenant));
    const isSettled = (name: string): boolean =>
      this.isOurs(name) &&
      isEnforced(forest, name) &&
      Object.values(repairsFor(forest, name)).every(({ put, remove }) => put.length + remove.length === 0);
    return {
      faults: [unplaced, early, late, described].flatMap((faults) => [...faults.values()]),
      pending: this.tenants.flatMap(({ name }) => (isSettled(name) ? [] : name)),
    };
  }

  /**
   * A quota may have to shrink before another can grow, so what is refused is tried again from the other end. An import's
   * check follows the same order, in lib/organisations/trial.ts.
   */
  private async applyTree(): Promise<Map<DeclaredTenant, AppError>> {
    const { forest } = this.opened;
    const state = (): string => JSON.stringify(this.tenants.map(({ name }) => forest.tree.get(name)));
    for (;;) {
      const before = state();
      const faults = await this.each(this.tenants, (tenant) => this.applyPlace(tenant));
      if (faults.size > 0) await this.each([...faults.keys()].reverse(), (tenant) => this.applyPlace(tenant));
      if (faults.size === 0 || state() === before) return faults;
    }
  }

  private async each(
    tenants: DeclaredTenant[],
    apply: (tenant: DeclaredTenant) => Promise<unknown>,
  ): Promise<Map<DeclaredTenant, AppError>> {
    const faults = new Map<DeclaredTenant, AppError>();
    for (const tenant of tenants) {
      this.opened.signal?.throwIfAborted();
      await apply(tenant).catch((error: unknown) => {
        // These say nothing of the object, and the whole attempt is made again.
        if (isOutage(error) || isKubeError(error, 409) || toAppError(error).code === 'Unavailable') throw error;
        faults.set(tenant, toAppError(error));
      });
    }
    return faults;
  }

  private isOurs(name: string): boolean {
    return this.opened.forest.declarationOf(name)?.organisation.metadata.name === this.name;
  }

  private async applyPlace(tenant: DeclaredTenant): Promise<unknown> {
    const { opened } = this;
    const { forest } = opened;
    const { name, parent, quota } = tenant;
    const check = (tree: Tree): void => {
      const refusal = takeoverRefusal(forest, tree, this.name, tenant);
      if (refusal) throw refusal;
    };
    const entry = forest.tree.get(name);
    // The parent's fault is the one to report. A create or a delete that is under way ends by itself.
    if ((parent && !this.isOurs(parent)) || entry?.busySince) return;
    check(forest.tree);
    if (!entry && !(tenant.adopt && (await opened.read(NAMESPACES, { name }))))
      return makeTenant(opened, { name, parent, quota, ...tenant.details, declared: true });
    if (!entry || entry.parent !== parent) return placeTenant(opened, name, { parent, quota, declared: true }, check);
    if (!entry.declared) await this.takeOver(name, check);
    if (quota !== undefined && quota !== (entry.quota ?? null)) await changeQuota(opened, name, quota, { check });
  }

  private async takeOver(name: string, check: (tree: Tree) => void): Promise<void> {
    const { ledger, actor } = this.opened;
    await ledger.change([name], (tree) => {
      check(tree);
      const entry = tree.get(name);
      return entry ? tree.with({ ...entry, declared: true }) : tree;
    });
    actor.record({ namespace: name, action: `took ${name} over for its Organisation` });
  }

  private async applyDetails({ name, details }: DeclaredTenant): Promise<void> {
    const current = this.opened.forest.tree.get(name)?.details ?? {};
    if (!details || !this.isOurs(name) || isDeepStrictEqual(details, current)) return;
    await changeDetails(this.opened, name, Object.fromEntries(DETAIL_KEYS.map((key) => [key, details[key] ?? ''])));
  }

  private async applyMembers(tenant: DeclaredTenant): Promise<void> {
    if (!this.isOurs(tenant.name)) return;
    const { wanted, refusal } = grantableBindings(this.opened, tenant.name, declaredBindings(this.name, tenant));
    await this.applyBindings(tenant.name, wanted);
    if (refusal) throw refusal;
  }

  /** Adds before it removes, so that whoever changes role is never without one. */
  private async applyBindings(namespace: string, wanted: RoleBinding[]): Promise<void> {
    const { forest, actor, ledger } = this.opened;
    const { missing, trimmed, emptied, surplus } = bindingChanges(forest, namespace, wanted);
    if (missing.length + trimmed.length + emptied.length + surplus.length === 0) return;

    await ledger.requireLinked([forest.tenant(namespace)]);
    await mapAtOnce(WRITES_AT_ONCE, missing, async (binding) => {
      const current = forest.bindings.get(binding.metadata);
      // A binding's role cannot be changed.
      const isOther = current && memberRoleOf(current) !== memberRoleOf(binding);
      if (isOther) await actor.client.delete(ROLE_BINDINGS, current.metadata);
      const { resourceVersion } = (!isOther && current?.metadata) || {};
      const object = { ...binding, metadata: { ...binding.metadata, resourceVersion } };
      await seenIn(forest.bindings, await actor.client[resourceVersion ? 'update' : 'create'](ROLE_BINDINGS, object));
      actor.record({
        namespace,
        restricted: true,
        action: `gave the ${describeSubjects(binding)} the role ${memberRoleOf(binding)}`,
      });
    });
    await mapAtOnce(WRITES_AT_ONCE, trimmed, async (rest) =>
      seenIn(forest.bindings, await actor.client.update(ROLE_BINDINGS, rest)),
    );
    await mapAtOnce(WRITES_AT_ONCE, emptied, async (rest) => {
      await actor.client.delete(ROLE_BINDINGS, rest.metadata);
      await seenIn(forest.bindings, rest, { deleted: true });
    });
    await mapAtOnce(WRITES_AT_ONCE, surplus, async (binding) => {
      await actor.client.delete(ROLE_BINDINGS, binding.metadata);
      await seenIn(forest.bindings, binding, { deleted: true });
      actor.record({
        namespace,
        restricted: true,
        action: `took the role ${memberRoleOf(binding)} from the ${describeSubjects(binding)}`,
      });
    });
  }
}
