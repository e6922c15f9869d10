import type { Issue } from '../api';
import type { Backup } from '../backup';
import { issue } from '../issue';
import { without, type Transition } from '../layout';
import type { Survey } from '../survey';

/** The UIDs by which a later run can tell that these namespaces are still the same tenants. */
export function tenantsOf({ namespaces }: Survey, { from, to }: Transition): Record<string, string> {
  const homes = new Set([...from.objects, ...to.objects].map(({ metadata }) => metadata.namespace));
  const found = namespaces.map(({ metadata }) => metadata).filter(({ name }) => homes.has(name));
  return Object.fromEntries(found.map(({ name, uid = '' }) => [name, uid]));
}

/** A namespace that was made again has other owners, or none. Those that the migration creates belong to nobody yet. */
export function tenantChecks(
  { namespaces }: Survey,
  { from, to }: Transition,
  { tenants, takenAt }: Pick<Backup, 'tenants' | 'takenAt'>,
): Issue[] {
  const live = new Map(namespaces.map(({ metadata }) => [metadata.name, metadata]));
  const uids = new Map(Object.entries(tenants ?? {}));
  const isGone = (name: string): boolean => {
    const found = live.get(name);
    if (!found || found.deletionTimestamp) return true;
    return uids.has(name)
      ? uids.get(name) !== found.uid
      : Date.parse(found.creationTimestamp ?? '') > Date.parse(takenAt);
  };
  const targets = new Set(without(to.objects, from.objects).flatMap(({ metadata }) => metadata.namespace ?? []));
  return issue(
    'TenantGone',
    [...targets].filter((name) => !to.namespaces.includes(name) && isGone(name)),
  );
}
