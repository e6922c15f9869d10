import { z } from 'zod';
import { namedObject } from '../named-object';
import { deletionPolicy } from './kplane';

/* What many replies share. Pages import only types from a module of schemas, to stay free of Zod. */

export type List<Item> = { items: Item[] };

export function listOf<Item extends z.ZodType>(id: string, item: Item): z.ZodObject<{ items: z.ZodArray<Item> }> {
  return namedObject(id, { items: z.array(item) });
}

/** Unlike a record, this tells a generated client that every key is there. */
export function eachOf<Key extends string, Value extends z.ZodType>(
  keys: readonly Key[],
  value: Value,
): z.ZodObject<Record<Key, Value>> {
  return z.object(Object.fromEntries(keys.map((key) => [key, value])) as Record<Key, Value>);
}

/** For each action, why the user cannot take it, or null if they can. */
export function denials<Action extends string>(
  ...actions: Action[]
): z.ZodObject<Record<Action, z.ZodNullable<z.ZodString>>> {
  return eachOf(actions, z.string().nullable());
}

/** A write's reply also holds the object as a manifest, which with `dryRun` is what would be written. */
export type Written<View> = View & { manifest: string };

export function written<Shape extends z.ZodRawShape>(
  view: z.ZodObject<Shape>,
): z.ZodObject<Shape & { manifest: z.ZodString }> {
  return namedObject(`Written${view.meta()?.id}`, { ...view.shape, manifest: z.string() });
}

export const scopeSchema = z.enum(['Cluster', 'Namespaced']);

export const effectivePolicySchema = namedObject('EffectivePolicy', {
  policy: deletionPolicy,
  source: z.enum(['own', 'class', 'default']),
});
export type EffectivePolicy = z.infer<typeof effectivePolicySchema>;
