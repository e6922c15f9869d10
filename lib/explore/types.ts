import { qualifiedName } from '../kube/resources';
import type { Mapper } from '../mapper/mapper';
import { compareVersions, type ApiType } from '../mapper/type';
import type { TypeView } from './api';

/** Describes some of a mapper's types, as the API gives them. */
export function typeViews(mapper: Mapper): (type: ApiType) => TypeView {
  const versions = new Map<string, string[]>();
  for (const type of mapper.all()) {
    const known = versions.get(qualifiedName(type));
    if (known) known.push(type.version);
    else versions.set(qualifiedName(type), [type.version]);
  }
  return (type) => ({
    group: type.group,
    version: type.version,
    kind: type.kind,
    resource: type.plural,
    scope: type.scope,
    origin: type.origin,
    shortNames: type.shortNames,
    versions: versions.get(qualifiedName(type))?.toSorted(compareVersions) ?? [],
    listable: type.verbs.includes('list'),
  });
}

/** Whether Destroy would erase its objects. Events expire by themselves, and two APIs serve the same ones. */
export function isStored(type: ApiType): boolean {
  return type.verbs.includes('list') && type.verbs.includes('delete') && !isEventType(type);
}

export function isEventType({ group, plural }: Pick<ApiType, 'group' | 'plural'>): boolean {
  return plural === 'events' && (group === '' || group === 'events.k8s.io');
}
