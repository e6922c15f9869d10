import type { Details } from '../tenants/api';
import { DETAIL_KEYS, detailsOf } from '../tenants/details';
import type { Forest } from '../tenants/forest';
import type { Organisation } from '../tenants/organisation';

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
