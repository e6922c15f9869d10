import { compareText } from '../kube/object';
import { typeMeta } from '../kube/resources';
import type { Forest } from '../tenants/forest';
import { membersOf } from '../tenants/members';
import { describeSubject } from '../tenants/subjects';
import { ORGANISATIONS, type DeclaredMember, type Organisation } from '../tenants/organisation';

/** The object that declares an organisation as it is now. It asks to adopt, so that it also applies where it came from. */
export function organisationObject(forest: Forest, name: string): Organisation {
  const { quota, details } = forest.tree.get(name) ?? {};
  const projects = forest.tree
    .subtree(name)
    .filter((entry) => entry.name !== name && forest.isLiving(entry))
    .map((entry) => {
      const parent = forest.tree.line(entry.parent).find((above) => forest.isLiving(above))?.name;
      const members = ownMembers(forest, entry.name);
      return {
        name: entry.name,
        parent: parent === name ? undefined : parent,
        ...entry.details,
        quota: entry.quota,
        members: members.length > 0 ? members : undefined,
      };
    })
    .sort((a, b) => compareText(a.name, b.name));
  const spec = { ...details, quota, adopt: true, members: ownMembers(forest, name), projects };
  return { ...typeMeta(ORGANISATIONS), metadata: { name }, spec };
}

function ownMembers(forest: Forest, tenant: string): DeclaredMember[] {
  const own = forest.bindingsIn(tenant).filter((binding) => !forest.isCopy(binding));
  const members = membersOf(own, forest).map(({ kind, name, namespace, role }) => ({ kind, name, namespace, role }));
  return [...new Map(members.map((member) => [`${member.role} ${describeSubject(member)}`, member])).values()];
}
