import type { Fleet } from '../fleet/fleet';
import type { Visibility } from '../fleet/query';
import { plural } from '../numbers';
import type { Effect } from '../plan/api';
import { allowedClassesOf, describeClasses } from '../tenants/allowed-classes';
import type { Details } from '../tenants/api';
import { roleChanges, roleEffects, takeoverEffects } from '../tenants/effects';
import type { Forest } from '../tenants/forest';
import { declaredTenants, type Organisation } from '../tenants/organisation';
import { DETAIL_KEYS, DETAIL_NAMES, detailsOf } from '../tenants/tree';

/** The fields that a spreadsheet may have no column for, and then says nothing about. */
export const OPTIONAL_FIELDS = ['quota', 'parent', ...DETAIL_KEYS] as const;
export type OptionalField = (typeof OPTIONAL_FIELDS)[number];

/** The object with the tenants' present values in those fields. Left empty there, they would be removed. */
export function withUnstated(object: Organisation, unstated: OptionalField[], forest: Forest): Organisation {
  const { metadata, spec } = object;
  const keptDetails = (name: string): Details | undefined => {
    const { details } = forest.tenant(name) ?? {};
    return detailsOf(Object.fromEntries(DETAIL_KEYS.map((key) => [key, unstated.includes(key) ? details?.[key] : ''])));
  };
  const listed = new Set(spec.projects?.map(({ name }) => name));
  const projects = spec.projects?.map((project) => {
    const parent = unstated.includes('parent') ? forest.tenant(project.name)?.parent : undefined;
    // A project that declares no details or no quota leaves them as they are by itself.
    return {
      ...project,
      ...(detailsOf(project) && keptDetails(project.name)),
      ...(parent && listed.has(parent) && { parent }),
    };
  });
  const quota = unstated.includes('quota') ? forest.tenant(metadata.name)?.quota : undefined;
  return {
    ...object,
    spec: {
      ...spec,
      ...keptDetails(metadata.name),
      ...(quota !== undefined && { quota }),
      ...(projects && { projects }),
    },
  };
}

/** A spreadsheet has no column for classes, so its object keeps the lists that were declared before. */
export function withDeclaredClasses({ spec, ...object }: Organisation, forest: Forest): Organisation {
  const kept = (name: string): { allowedClasses?: string[] } | false =>
    forest.tenant(name)?.classesSetBy === 'organisation' && { allowedClasses: allowedClassesOf(forest.tree, name) };
  const projects = spec.projects?.map((project) => ({ ...project, ...kept(project.name) }));
  return { ...object, spec: { ...spec, ...kept(object.metadata.name), ...(projects && { projects }) } };
}

const NAMES_SHOWN = 10;

/** An Organisation that is about to be written, with the forest before and after the leader has applied it. */
export interface OrganisationChange {
  object: Organisation;
  previous: Organisation | undefined;
  before: Forest;
  after: Forest;
}

/** Whether the object in the cluster has this tenant already. What a deleted object once declared is anyone's again. */
export function isDeclaredBy(forest: Forest, previous: Organisation | undefined, name: string): boolean {
  return previous !== undefined && declaredTenants(previous).has(name) && forest.tree.get(name)?.declared === true;
}

/** The tenants that it takes over, the details that it erases, and the roles that are gained and lost. */
export function organisationEffects(change: OrganisationChange, fleet: Fleet, visibility: Visibility): Effect[] {
  const { object, previous, before, after } = change;
  const { name: top } = object.metadata;
  const existing = [...declaredTenants(object).keys()].filter((name) => before.namespaces.get({ name }));
  const erased = existing.flatMap((name) =>
    DETAIL_KEYS.flatMap((key): Effect[] => {
      const old = before.tenant(name)?.details?.[key];
      if (!old || after.tree.get(name)?.details?.[key]) return [];
      return [{ type: 'erased', what: 'tenant', part: DETAIL_NAMES[key], name, pin: old, note: `It is now "${old}".` }];
    }),
  );
  const taken = existing.filter((name) => !isDeclaredBy(before, previous, name));
  return [
    ...erased,
    ...takeoverEffects(before, fleet, taken, visibility),
    // Whoever may write an Organisation could make themselves its owner, so none of its projects is hidden from them.
    ...roleEffects(after, roleChanges(before, after, after.reachOf(top)), { tenant: top, visibility: 'all' }),
  ];
}

/** What else applying the object does, which neither its plan nor its diff shows. */
export function previewNotes({ object, previous, before, after }: OrganisationChange): string[] {
  const declared = declaredTenants(object);
  const exists = (name: string): boolean => before.namespaces.get({ name }) !== undefined;
  const names = [...declared.keys()];
  const made = names.filter((name) => !exists(name));
  const dropped = [...(previous ? declaredTenants(previous).keys() : [])].filter(
    (name) => !declared.has(name) && exists(name),
  );
  const listed = (those: string[]): string =>
    those.slice(0, NAMES_SHOWN).join(', ') + (those.length > NAMES_SHOWN ? ' and more' : '');
  const say = (start: string, those: string[], end = ''): string[] =>
    those.length > 0 ? [`${start} ${plural(those.length, 'namespace')}${end}: ${listed(those)}.`] : [];
  const changes = names.flatMap((name) => {
    const [old, next] = [before.tenant(name), after.tree.get(name)];
    if (!old || !next) return [];
    const values = [
      ['parent', old.parent, next.parent],
      ['quota', old.quota ?? 'no limit', next.quota ?? 'no limit'],
      ['classes', ...[before, after].map(({ tree }) => describeClasses(allowedClassesOf(tree, name)))],
      ...DETAIL_KEYS.map((key) => [DETAIL_NAMES[key], old.details?.[key], next.details?.[key]]),
    ];
    return values.flatMap(([what, from, to]) =>
      from === to || from === undefined || to === undefined ? [] : `the ${what} of ${name} from ${from} to ${to}`,
    );
  });
  const getsNothing = (name: string): boolean =>
    !before.tenant(name) && declared.get(name)?.quota === undefined && after.tree.get(name)?.quota === 0;
  const hasOwner = object.spec.members?.some(({ role }) => role === 'owner');
  return [
    ...say('It makes', made),
    ...say('It has no quota left for', names.filter(getsNothing), ', which can hold no control plane'),
    ...(changes.length > 0 ? [`It changes ${listed(changes)}.`] : []),
    ...say('It stops declaring', dropped, ', and removes nothing there'),
    ...(object.spec.quota === undefined ? ['It sets no quota, so the organisation has no limit.'] : []),
    ...(hasOwner ? [] : ['It names no owner.']),
  ];
}
