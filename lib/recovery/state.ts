import { z } from 'zod';
import { holderSchema } from '../claims/claim';
import { PROVIDED } from '../controllers/record';
import { manifest } from '../deleted/record';
import type { ConfigMap, RoleBinding } from '../kube/core';
import { keyOf, type KubeObject } from '../kube/object';
import { pipelineSchema } from '../pipelines/record';
import type { Addon } from '../schemas/addon';
import type { Blueprint, ClusterBlueprint } from '../schemas/blueprint';
import { freezeSchema } from '../schemas/freeze';
import type { ControlPlane, ControlPlaneClass, Endpoint, Registration } from '../schemas/kplane';
import { listedTenants, type Organisation } from '../tenants/organisation';
import { subjectsOf } from '../tenants/subjects';
import { entrySchema } from '../tenants/tree';

/* The platform's state as it is saved to the store: what a team needs in order to get going again. */

/** On a recovered namespace: the UID that it had in the cluster where it began. No tenant can write their Namespace. */
export const ORIGIN_ANNOTATION = 'planedeck.dev/recovered-from';

/** A namespace keeps this through any number of recoveries, although each gives it a new UID. */
export function originOf({ metadata }: KubeObject): string {
  // Every cluster has this one from the start.
  if (metadata.name === 'default') return metadata.name;
  return metadata.annotations?.[ORIGIN_ANNOTATION] ?? metadata.uid ?? '';
}

const savedClaimSchema = z.object({
  path: z.string(),
  /** Its `namespaceUid` is the namespace's origin, if that namespace still existed. An unreadable claim has no holder. */
  holder: holderSchema.optional(),
  claimedAt: z.string(),
  underDestroy: z.boolean().optional(),
  keptApart: z.boolean().optional(),
  scheduleSources: z.array(z.string()).optional(),
  createdBy: z.string().optional(),
  /** The service whose first start had been confirmed. */
  controllers: z.enum(PROVIDED).optional(),
  freeze: freezeSchema.optional(),
});
export type SavedClaim = z.infer<typeof savedClaimSchema>;

/** It has the shape of an object in its tenant, so that it goes wherever that namespace goes. */
const savedPipelineSchema = z.object({
  metadata: z.object({ namespace: z.string(), name: z.string() }),
  pipeline: pipelineSchema,
});

const objects = <T>(): z.ZodDefault<z.ZodArray<z.ZodType<T>>> => z.array(manifest<T>()).default([]);

/** A piece in the store has this form too, and holds some of the items. */
export const stateSchema = z.object({
  destroyed: z.array(z.string()).default([]),
  namespaces: objects<KubeObject>(),
  tenants: z.array(entrySchema).default([]),
  claims: z.array(savedClaimSchema).default([]),
  classes: objects<ControlPlaneClass>(),
  clusterBlueprints: objects<ClusterBlueprint>(),
  blueprints: objects<Blueprint>(),
  addonFiles: objects<ConfigMap>(),
  addons: objects<Addon>(),
  endpoints: objects<Endpoint>(),
  controlPlanes: objects<ControlPlane>(),
  registrations: objects<Registration>(),
  pipelines: z.array(savedPipelineSchema).default([]),
  members: objects<RoleBinding>(),
  organisations: objects<Organisation>(),
});
export type SavedState = z.infer<typeof stateSchema>;
export type Part = keyof SavedState;
export type Item<P extends Part = Part> = SavedState[P][number];

/** In the order of a recovery, which lets people in last. */
export const PARTS = Object.keys(stateSchema.shape) as Part[];

export function stateOf(itemsOf: (part: Part) => Item[]): SavedState {
  return Object.fromEntries(PARTS.map((part) => [part, itemsOf(part)])) as SavedState;
}

/** It is unique within the item's part. */
export function nameOfItem(item: Item): string {
  if (typeof item === 'string') return item;
  if ('metadata' in item) return keyOf(item.metadata);
  return 'path' in item ? item.path : item.name;
}

/** The namespace that an item belongs to, if any. */
export function homeOfItem(part: Part, item: Item): string | undefined {
  if (typeof item === 'string' || part === 'addonFiles') return undefined;
  if ('path' in item) return item.holder?.namespace;
  return part === 'namespaces' || !('metadata' in item) ? nameOfItem(item) : item.metadata.namespace;
}

export function filtered(state: SavedState, keeps: (part: Part, item: Item) => boolean): SavedState {
  return stateOf((part) => (state[part] as Item[]).filter((item) => keeps(part, item)));
}

/** Every item of all of them. Where two have the same name, the later state's is kept. */
export function joined(states: SavedState[]): SavedState {
  return stateOf((part) => {
    const items = states.flatMap((state): Item[] => state[part]);
    return [...new Map(items.map((item) => [nameOfItem(item), item])).values()];
  });
}

/** The state of a cluster that was lost while it was being recovered, with what it had not got back yet from `earlier`. */
export function completedBy(state: SavedState, earlier: SavedState): SavedState {
  const origins = new Map(state.namespaces.map((each) => [each.metadata.name, originOf(each)]));
  const taken = earlier.namespaces.filter(
    (each) => (origins.get(each.metadata.name) ?? originOf(each)) !== originOf(each),
  );
  const lost = new Set(taken.map(({ metadata }) => metadata.name));
  // Parents come first. A project must not end up below the other team that has its parent's name now.
  for (const { name, parent } of parentsFirst(earlier.tenants)) if (lost.has(parent ?? '')) lost.add(name);
  const namesIn = (part: Part, item: Item): (string | undefined)[] => {
    if (part === 'members')
      return [homeOfItem(part, item), ...subjectsOf(item as RoleBinding).map(({ namespace }) => namespace)];
    if (part !== 'organisations') return [homeOfItem(part, item)];
    return listedTenants(item as Organisation).flatMap(({ name, members }) => [
      name,
      ...members.map(({ namespace }) => namespace),
    ]);
  };
  const isKept = (part: Part, item: Item): boolean =>
    part === 'claims' || !namesIn(part, item).some((name = '') => lost.has(name));
  return joined([filtered(earlier, isKept), state]);
}

export function parentsFirst(tenants: SavedState['tenants']): SavedState['tenants'] {
  const byName = new Map(tenants.map((entry) => [entry.name, entry]));
  const ordered = new Set<Item<'tenants'>>();
  for (const tenant of tenants) {
    const line = new Set<Item<'tenants'>>();
    for (let at: Item<'tenants'> | undefined = tenant; at && !ordered.has(at) && !line.has(at);) {
      line.add(at);
      at = byName.get(at.parent ?? '');
    }
    for (const entry of [...line].reverse()) ordered.add(entry);
  }
  return [...ordered];
}

const ITEMS_PER_PIECE = 256;

/** How many pieces a state is spread over. It never falls, so a fleet at a threshold is not rewritten again and again. */
export function spreadFor(state: SavedState, earlier = 1): number {
  const items = PARTS.reduce((sum, part) => sum + state[part].length, 0);
  return Math.max(earlier, 2 ** Math.ceil(Math.log2(Math.max(1, items / ITEMS_PER_PIECE))));
}

/** FNV-1a. It runs for every item at every save, and only has to spread names evenly. */
function slotOf(name: string, spread: number): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  return (hash >>> 8) % spread;
}

/** An item's name decides its piece, so one change alters one piece. An add-on's large files each have their own. */
export function piecesOf(state: SavedState, spread: number): Partial<SavedState>[] {
  const pieces = Array.from({ length: spread }, (): Partial<Record<Part, Item[]>> => ({}));
  for (const part of PARTS.filter((each) => each !== 'addonFiles')) {
    const named = state[part].map((item) => ({ name: nameOfItem(item), item }));
    for (const { name, item } of named.sort((a, b) => (a.name < b.name ? -1 : 1)))
      ((pieces[slotOf(name, spread)] ?? {})[part] ??= []).push(item);
  }
  const files = state.addonFiles.map((file) => ({ addonFiles: [file] }));
  return [...(pieces as Partial<SavedState>[]), ...files];
}
