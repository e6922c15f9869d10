import type { Entitlement } from '@/lib/access/api';
import type { Role, RoleBinding } from '@/lib/kube/core';
import { compareText, keyOf, type Ref } from '@/lib/kube/object';
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLES } from '@/lib/kube/resources';
import { bindsIdentity, identityKeysOf, subjectKey, type Identity } from '@/lib/rbac/subjects';
import { entitlementsOf } from '@/lib/tenants/entitlements';
import { Manager } from '../cluster/manager';
import { RbacWatch } from '../cluster/rbac-watch';

/** Explains who can get in. Roles' rules are read when asked for, since the cache holds only their names. */
export class Entitlements {
  constructor(
    private readonly manager: Manager,
    private readonly rbac: RbacWatch,
  ) {}

  /** Through the bindings of its namespace, and with `clusterWide` through ClusterRoleBindings too. */
  async into({ namespace, name }: Ref, clusterWide: boolean): Promise<Entitlement[]> {
    const bindings = [
      ...this.rbac.bindings.inNamespace(namespace ?? ''),
      ...(clusterWide ? await this.clusterBindings() : []),
    ];
    return this.explain(bindings, name);
  }

  async of(identity: Identity): Promise<Entitlement[]> {
    const local = this.rbac
      .namespacesBinding(identity)
      .flatMap((namespace) => this.rbac.bindings.inNamespace(namespace));
    const bindings = [...(await this.clusterBindings()), ...local].filter((binding) =>
      bindsIdentity(binding, identity),
    );
    return (await this.explain(bindings)).filter(({ subject }) =>
      identityKeysOf(identity).includes(subjectKey(subject)),
    );
  }

  private async clusterBindings(): Promise<RoleBinding[]> {
    return (await this.manager.service.list(CLUSTER_ROLE_BINDINGS)).items;
  }

  private async explain(bindings: RoleBinding[], name?: string): Promise<Entitlement[]> {
    const { service } = this.manager;
    const roles = new Map(
      (await service.list(CLUSTER_ROLES)).items.map((role): [string, Role | undefined] => [keyOf(role.metadata), role]),
    );
    const found: Entitlement[] = [];
    for (const binding of bindings) {
      const { kind, name: roleName } = binding.roleRef;
      const ref = { namespace: kind === 'Role' ? binding.metadata.namespace : undefined, name: roleName };
      if (ref.namespace && !roles.has(keyOf(ref))) roles.set(keyOf(ref), await service.get(ROLES, ref));
      found.push(...entitlementsOf(binding, roles.get(keyOf(ref))?.rules ?? [], name));
    }
    return found.sort((a, b) => compareText(a.level, b.level) || compareText(keyOf(a.subject), keyOf(b.subject)));
  }
}
