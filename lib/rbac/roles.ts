/* What each member's role allows, in the words that every screen, plan, refusal and command uses. */

/** The least first. Each text follows "can", and stands alone, since a role is often named without the others. */
export const ROLE_ALLOWS = {
  viewer: 'see control planes and their status, but nothing inside them',
  reader: 'read everything inside control planes except Secrets, but not change anything',
  editor: 'create, change and delete control planes, and do anything inside them',
  owner: 'do all that an editor can, and manage members, projects, named tokens and protection',
};
type Role = keyof typeof ROLE_ALLOWS;

const ROLES = Object.keys(ROLE_ALLOWS) as Role[];

/** The member's role that a name such as `reader` or `planedeck-reader` stands for, if it is one. */
export function roleNamed(name: string | undefined): Role | undefined {
  return ROLES.find((role) => name === role || name === `planedeck-${role}`);
}

/** Such as "A viewer can see control planes and their status, but nothing inside them." */
export function describeRole(role: Role): string {
  return `${/^[aeiou]/.test(role) ? 'An' : 'A'} ${role} can ${ROLE_ALLOWS[role]}.`;
}

/** One sentence for each of these roles, the least first. */
export function describeRoles(roles: readonly Role[]): string[] {
  return ROLES.filter((role) => roles.includes(role)).map(describeRole);
}

/** For each resource, the least role that reads it and the least that writes it. A test holds it to the ClusterRoles. */
const LEAST_ROLES: Record<string, [reads?: Role, writes?: Role]> = {
  controlplanes: ['viewer', 'editor'],
  controlplaneregistrations: ['viewer', 'editor'],
  blueprints: ['viewer', 'editor'],
  controlplaneendpoints: ['viewer'],
  httproutes: ['viewer'],
  events: ['viewer'],
  'controlplanes/contents': ['reader'],
  'controlplanes/kubeconfig': ['editor'],
  'controlplanes/controllers': [undefined, 'owner'],
  'controlplanes/credentials': [undefined, 'owner'],
  'controlplanes/protection': [undefined, 'owner'],
  rolebindings: ['owner', 'owner'],
  roles: ['owner'],
  resourcequotas: ['owner'],
  tenants: [undefined, 'owner'],
};

/** The least role that has a verb on a resource such as `controlplanes/contents`, if any member's role does. */
export function leastRoleFor(verb: string, resource: string): Role | undefined {
  return LEAST_ROLES[resource]?.[['get', 'list', 'watch'].includes(verb) ? 0 : 1];
}

export const ASK_PLATFORM_ADMIN = 'Ask a platform admin.';

export function askForRole(role: Role, tenant = 'your tenant'): string {
  const wanted = role === 'owner' ? 'to do this, or for the role owner' : `for the role ${role}`;
  return `Ask an owner of ${tenant} ${wanted}. ${describeRole(role)}`;
}

/** The tenant that a refusal from `askForRole` names. */
export function tenantToAsk(refusal: string): string | undefined {
  return /Ask an owner of ([a-z\d-]+) (?:to do this|for the role)/.exec(refusal)?.[1];
}
