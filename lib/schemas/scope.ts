import { z } from 'zod';
import type { CustomResourceDefinition } from '../kube/core';

/*
 * A field can be marked as belonging to one scope, so that one schema gives a namespaced kind and a cluster-scoped
 * one. Marks are found in objects, arrays and maps at any depth. They change nothing until `inScope` is called.
 */

export type Scope = CustomResourceDefinition['spec']['scope'];

declare const ONLY_IN: unique symbol;
interface Mark<S extends Scope> {
  readonly [ONLY_IN]: S;
}

const marks = z.registry<{ scope: Scope }>();

export function onlyIn<S extends Scope, Field extends z.ZodType>(scope: S, field: Field): Field & Mark<S> {
  const marked = field.clone();
  marks.add(marked as z.ZodType, { scope });
  return marked as Field & Mark<S>;
}

type IsForeign<Field, S> =
  Field extends Mark<infer Own>
    ? Own extends S
      ? false
      : true
    : Field extends z.ZodOptional<infer Inner>
      ? IsForeign<Inner, S>
      : false;

type Kept<Shape, S> = {
  [Key in keyof Shape as IsForeign<Shape[Key], S> extends true ? never : Key]: InScope<Shape[Key], S>;
};

type WithOptionals<T> = { [Key in keyof T as undefined extends T[Key] ? never : Key]: T[Key] } & {
  [Key in keyof T as undefined extends T[Key] ? Key : never]?: T[Key];
};

/** The type that a schema has in one scope. */
export type InScope<Schema, S> =
  Schema extends z.ZodOptional<infer Inner>
    ? InScope<Inner, S> | undefined
    : Schema extends z.ZodArray<infer Item>
      ? InScope<Item, S>[]
      : Schema extends z.ZodRecord<z.ZodString, infer Value>
        ? Record<string, InScope<Value, S>>
        : Schema extends z.ZodObject<infer Shape>
          ? WithOptionals<Kept<Shape, S>>
          : z.output<Schema>;

type Def = z.core.$ZodTypeDef & {
  shape?: Record<string, z.ZodType>;
  innerType?: z.ZodType;
  element?: z.ZodType;
  valueType?: z.ZodType;
};

const defOf = (schema: z.ZodType): Def => schema.def;

function isForeign(field: z.ZodType, scope: Scope): boolean {
  const own = marks.get(field)?.scope;
  const { innerType } = defOf(field);
  return own ? own !== scope : innerType !== undefined && isForeign(innerType, scope);
}

/** The schema without the other scope's fields. Its checks and metadata stay. */
export function inScope<Schema extends z.ZodType, S extends Scope>(
  schema: Schema,
  scope: S,
): z.ZodType<InScope<Schema, S>> {
  return narrow(schema, scope) as z.ZodType<InScope<Schema, S>>;
}

function narrow(schema: z.ZodType, scope: Scope): z.ZodType {
  const def = { ...defOf(schema) };
  const holder = (['innerType', 'element', 'valueType'] as const).find((key) => def[key]);
  if (holder) def[holder] = narrow(def[holder] as z.ZodType, scope);
  else if (def.shape) {
    const kept = Object.entries(def.shape).filter(([, field]) => !isForeign(field, scope));
    def.shape = Object.fromEntries(kept.map(([key, field]) => [key, narrow(field, scope)]));
  } else return schema;
  return schema.clone(def).meta({ ...schema.meta() });
}

/** The schema of what lies under one key or index. */
function childOf(schema: z.ZodType, key: string): z.ZodType | undefined {
  const { innerType, element, valueType, shape = {} } = defOf(schema);
  if (innerType) return childOf(innerType, key);
  return element ?? valueType ?? (Object.hasOwn(shape, key) ? shape[key] : undefined);
}

/** Whether a dotted path exists in a scope. Forms ask this, so that they need no list of their own. */
export function hasField(schema: z.ZodType, scope: Scope, path: string): boolean {
  let field: z.ZodType | undefined = schema;
  for (const key of path.split('.')) {
    field = childOf(field, key);
    if (!field || isForeign(field, scope)) return false;
  }
  return true;
}

export interface ForeignField {
  path: string;
  value: unknown;
}

/** Parts a value into what a scope can hold and the fields that it cannot. */
export function splitByScope<T>(schema: z.ZodType, value: T, scope: Scope): { kept: T; foreign: ForeignField[] } {
  const foreign: ForeignField[] = [];
  function keep(at: z.ZodType | undefined, held: unknown, path: string[]): unknown {
    if (!at || typeof held !== 'object' || held === null) return held;
    const entries = Object.entries(held).flatMap(([key, inner]: [string, unknown]) => {
      const field = childOf(at, key);
      if (!field || !isForeign(field, scope)) return [[key, keep(field, inner, [...path, key])] as const];
      if (inner !== undefined) foreign.push({ path: [...path, key].join('.'), value: inner });
      return [];
    });
    return Array.isArray(held) ? entries.map(([, inner]) => inner) : Object.fromEntries(entries);
  }
  return { kept: keep(schema, value, []) as T, foreign };
}
