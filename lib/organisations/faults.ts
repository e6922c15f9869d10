import { RELINK_ADVICE } from '../claims/claim';
import { AppError } from '../errors';
import { labelFault } from '../kube/dns';
import type { Forest } from '../tenants/forest';
import { describeSubject } from '../tenants/subjects';
import { reservedReason } from '../tenants/names';
import { isUnrecorded } from '../tenants/rebuild';
import type { Tree } from '../tenants/tree';
import { declaredTenants, listedTenants, subjectFault, type DeclaredTenant } from '../tenants/declared';
import type { Organisation } from '../tenants/organisation';

/** What is wrong with the object itself. While there is anything, nothing of it is applied. */
export function specFaults(organisation: Organisation, prefix: string): AppError[] {
  const listed = listedTenants(organisation);
  const reached = declaredTenants(organisation);
  const [faults, seen, shares] = [[] as AppError[], new Set<string>(), new Map<string | undefined, number>()];
  const fault = (field: string, message: string): unknown => faults.push(new AppError('Invalid', message, { field }));

  for (const { name, parent, quota, members, field } of listed) {
    const reserved = labelFault(name) ?? (reservedReason(name, prefix) && 'is reserved');
    if (reserved) fault(parent ? `${field}.name` : 'metadata.name', `The name "${name}" ${reserved}.`);
    else if (seen.has(name)) fault(`${field}.name`, `${name} is listed twice.`);
    else if (!reached.has(name))
      fault(
        `${field}.parent`,
        `The parent of ${name}, ${parent}, is not a listed project that leads up to ${organisation.metadata.name}.`,
      );
    seen.add(name);
    shares.set(parent, (shares.get(parent) ?? 0) + (quota ?? 0));
    for (const [index, member] of members.entries()) {
      const problem = subjectFault(member);
      if (problem) fault(`${field}.members.${index}`, `In ${name}, the ${describeSubject(member)}: its ${problem}.`);
    }
  }
  for (const { name, quota, field } of listed)
    if (typeof quota === 'number' && (shares.get(name) ?? 0) > quota)
      fault(`${field}.quota`, `${name} has a quota of ${quota}, and its projects ask for ${shares.get(name)}.`);
  return faults;
}

/** Why the Organisation may not have this tenant, if it may not. One that `isOwn` already needs no `adopt`. */
export function takeoverRefusal(
  forest: Forest,
  tree: Tree,
  organisation: string,
  { name, adopt, field }: DeclaredTenant,
  isOwn = tree.get(name)?.declared === true,
): AppError | undefined {
  const refuse = (message: string): AppError => new AppError('Conflict', message, { field });
  const entry = tree.get(name);
  if (entry && tree.organisationOf(name) !== organisation)
    return refuse(
      `${name} belongs to the organisation ${tree.organisationOf(name)}. Move it first, or choose another name.`,
    );
  if ((entry?.uid && !forest.isLiving(entry)) || isUnrecorded(forest, tree, name))
    return refuse(`The namespace of ${name} has gone, or has lost its place in the tree. ${RELINK_ADVICE}`);
  if (!isOwn && !adopt && (entry ?? forest.namespaces.get({ name })))
    return refuse(
      `${name} exists already. To take it over, with its members and its control planes, set "adopt: true" on it, or in a spreadsheet put yes in a column "adopt".`,
    );
}
