import { plural } from '../numbers';
import { declaredTenants } from '../tenants/declared';
import type { Forest } from '../tenants/forest';
import type { Organisation } from '../tenants/organisation';

const NAMES_SHOWN = 10;

/** What applying the object would do to namespaces, which its diff does not show. */
export function previewNotes(forest: Forest, object: Organisation, previous: Organisation | undefined): string[] {
  const declared = declaredTenants(object);
  const exists = (name: string): boolean => forest.namespaces.get({ name }) !== undefined;
  const names = [...declared.keys()];
  const dropped = [...(previous ? declaredTenants(previous).keys() : [])].filter(
    (name) => !declared.has(name) && exists(name),
  );
  const say = (start: string, those: string[], end = ''): string[] => {
    const list = those.slice(0, NAMES_SHOWN).join(', ') + (those.length > NAMES_SHOWN ? ' and more' : '');
    return those.length > 0 ? [`${start} ${plural(those.length, 'namespace')}${end}: ${list}.`] : [];
  };
  const hasOwner = object.spec.members?.some(({ role }) => role === 'owner');
  return [
    ...say(
      'It makes',
      names.filter((name) => !exists(name)),
    ),
    ...say(
      'It takes over',
      names.filter((name) => exists(name) && !forest.tenant(name)?.declared),
    ),
    ...say('It stops declaring', dropped, ', and removes nothing there'),
    ...(object.spec.quota === undefined ? ['It sets no quota, so the organisation has no limit.'] : []),
    ...(hasOwner ? [] : ['It names no owner.']),
  ];
}
