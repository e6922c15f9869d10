import { digest } from '../digest';
import { keyOf } from '../kube/object';
import type { Effect } from '../plan/api';
import type { Addon } from '../schemas/addon';
import type { AddonChange, AddonObjectRef } from './api';
import { describeObject, groupKindOf, identityOf, isDisposable, type AddonObject } from './objects';
import type { AddonType } from './records';
import { installationOf, reaches, type Site } from './standing';
import { waveSizes } from './waves';

/** An add-on before or after a change. */
export interface Side {
  addon?: Addon;
  objects: AddonObject[];
}

const KEPT = 'Whatever may hold data stays in each control plane that has it, and is no longer repaired.';
const SECRET = 'Any tenant can choose a class or set a label, and so get this add-on in a control plane of their own.';

export const refOfObject = ({ kind, namespace, name }: AddonObject): AddonObjectRef => ({ kind, namespace, name });

/** What a change to an add-on does. `earlier` are the objects of revisions that some control planes still have. */
export function changeOf(
  name: string,
  [before, after]: [Side, Side],
  sites: Site[],
  earlier: AddonObject[] = [],
): Omit<AddonChange, 'plan'> & { effects: Effect[] } {
  const byIdentity = (objects: AddonObject[]): Map<string, AddonObject> =>
    new Map(objects.map((object) => [identityOf(object), object]));
  const [old, next] = [byIdentity(before.objects), byIdentity(after.objects)];
  const added = after.objects.filter((object) => !old.has(identityOf(object)));
  const changed = after.objects.filter((object) => (old.get(identityOf(object)) ?? object).json !== object.json);
  const held = [...byIdentity([...earlier, ...before.objects]).values()];
  const removed = held.filter((object) => !next.has(identityOf(object)));

  const reachOf = ({ addon }: Side): Site[] => (addon ? sites.filter((site) => reaches(addon, site)) : []);
  const [was, is] = [new Set(reachOf(before)), new Set(reachOf(after))];
  const joining = [...is].filter((site) => !was.has(site));
  const typesIn = (site: Site): AddonType[] =>
    installationOf(site, name)?.types.filter(({ isRefused }) => !isRefused) ?? [];
  const has = (site: Site): boolean => typesIn(site).length > 0;
  const heldIn = (among: Site[], objects: AddonObject[]): AddonObject[] => {
    const kinds = new Set(among.flatMap((site) => typesIn(site).map(groupKindOf)));
    return objects.filter((object) => kinds.has(groupKindOf(object)));
  };
  const losing = [...was].filter((site) => !is.has(site) && has(site));
  const dropped = [...new Set([...heldIn(losing, held), ...heldIn([...was], removed)])];

  const where =
    losing.length > 0 && is.size > 0 ? 'The control planes that the add-on leaves lose' : 'Control planes lose';
  const effects: Effect[] = dropped.map((object) => ({
    what: 'add-on object',
    name: describeObject(object),
    ...(isDisposable(object)
      ? { type: 'erased', note: `${where} only what Planedeck created and nobody else has changed.` }
      : { type: 'kept', note: KEPT }),
  }));
  if (heldIn(losing, held).some(isDisposable))
    for (const { controlPlane } of losing)
      effects.push({
        type: 'erased',
        what: 'control plane',
        part: 'add-on objects',
        name: keyOf(controlPlane.metadata),
      });

  const accessIn = (objects: AddonObject[], type: 'access-gained' | 'access-lost'): Effect[] =>
    objects.flatMap(({ grants = [] }) =>
      grants.map((grant) => ({ type, ...grant, what: 'add-on', part: 'control planes', name })),
    );
  const beyond = (these: AddonObject[], those: AddonObject[], type: 'access-gained' | 'access-lost'): Effect[] => {
    const known = new Set(accessIn(those, type).map((effect) => JSON.stringify(effect)));
    return accessIn(these, type).filter((effect) => !known.has(JSON.stringify(effect)));
  };
  effects.push(
    ...beyond(after.objects, joining.length > 0 ? [] : before.objects, 'access-gained'),
    ...beyond(dropped.length > 0 ? held : before.objects, after.objects, 'access-lost'),
  );
  for (const secret of [...added, ...changed].filter(({ isSecret }) => isSecret)) {
    const readers = { who: { kind: 'Everyone', name: '' }, access: 'read access', note: SECRET };
    effects.push({ type: 'access-gained', what: 'Secret', name: keyOf(secret), pin: digest(secret.json), ...readers });
  }

  const isEdited = added.length + changed.length + removed.length > 0;
  return {
    name,
    added: added.map(refOfObject),
    changed: changed.map(refOfObject),
    removed: removed.map(refOfObject),
    reaches: is.size,
    joining: joining.length,
    leaving: losing.length,
    waves: isEdited ? waveSizes(is.size) : waveSizes(joining.length, is.size - joining.length),
    effects,
  };
}
