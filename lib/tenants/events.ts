import { describeClasses } from './allowed-classes';
import type { Details } from './api';
import { DETAIL_KEYS, DETAIL_NAMES, type Entry } from './tree';

/* What Activity says of a change to the tree, whether a person or an Organisation made it. */

interface TenantEvent {
  namespace: string;
  action: string;
}
type Place = Pick<Entry, 'name' | 'parent' | 'quota'>;

const hereAndAbove = ({ name, parent }: Place, action: string): TenantEvent[] =>
  [name, parent ?? []].flat().map((namespace) => ({ namespace, action }));

export const creationEvents = (tenant: Place): TenantEvent[] =>
  hereAndAbove(tenant, `created the ${tenant.parent ? 'project' : 'organisation'} ${tenant.name}`);

export function quotaEvents(tenant: Place): TenantEvent[] {
  const { name, quota } = tenant;
  const action = quota === undefined ? `removed the quota of ${name}` : `set the quota of ${name} to ${quota}`;
  return hereAndAbove(tenant, action);
}

export function classEvents(old: Entry | undefined, tenant: Place & Pick<Entry, 'allowedClasses'>): TenantEvent[] {
  const { name, allowedClasses: list } = tenant;
  if (list?.join() === old?.allowedClasses?.join()) return [];
  return hereAndAbove(
    tenant,
    list ? `let ${name} use ${describeClasses(list)}` : `removed the list of classes of ${name}`,
  );
}

export function placementEvents(old: Place | undefined, { name, parent }: Place): TenantEvent[] {
  const verb = old ? 'moved' : 'adopted';
  // A project's members may not be allowed to know its parent's name.
  const action = parent ? `${verb} ${name} under ${old ? 'another' : 'a'} tenant` : `made ${name} an organisation`;
  const events = [{ namespace: name, action }];
  if (parent) events.push({ namespace: parent, action: `${verb} ${name} under ${parent}` });
  if (old?.parent && old.parent !== parent) events.push({ namespace: old.parent, action: `moved ${name} away` });
  return events;
}

export function detailEvents(namespace: string, old: Details = {}, details: Details = {}): TenantEvent[] {
  const changes = DETAIL_KEYS.filter((key) => details[key] !== old[key]).map((key) =>
    details[key] ? `set the ${DETAIL_NAMES[key]} to ${details[key]}` : `removed the ${DETAIL_NAMES[key]}`,
  );
  return changes.length > 0 ? [{ namespace, action: changes.join(', ') }] : [];
}

/** All that an Organisation has done to one entry. A new tenant is reported once it has its namespace. */
export function declarationEvents(old: Entry | undefined, entry: Entry): TenantEvent[] {
  const { name, uid, parent, quota } = entry;
  if (!uid) return [];
  if (!old?.uid)
    return [
      ...(entry.adopted ? placementEvents(undefined, entry) : creationEvents(entry)),
      ...classEvents(undefined, entry),
    ];
  return [
    ...(entry.declared && !old.declared ? [{ namespace: name, action: `took ${name} over for its Organisation` }] : []),
    ...(parent === old.parent ? [] : placementEvents(old, entry)),
    ...(quota === old.quota ? [] : quotaEvents(entry)),
    ...classEvents(old, entry),
    ...detailEvents(name, old.details, entry.details),
  ];
}
