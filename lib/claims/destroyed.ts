import { z } from 'zod';
import type { ConfigMap } from '../kube/core';
import type { Ref } from '../kube/object';
import { memoize } from '../memoize';
import { hash8 } from '../names/parts';
import { recordRef, type StoredRecord } from '../state';

/*
 * The paths that were deleted under Destroy, one a line. None is given again: kplane's shared API server does not
 * reinstall the roles that Destroy erases, and its operator reports success even when it erased nothing.
 */

export const DESTROYED_FORMAT: StoredRecord<{ paths: ReadonlySet<string> }> = {
  record: 'destroyed-paths',
  version: '1',
  schema: z.looseObject({
    paths: z
      .string()
      .default('')
      .transform((text) => new Set(text.match(/\S+/g))),
  }),
  encode: (content) => ({ ...content, paths: `${[...content.paths].join('\n')}\n` }),
};

/** A ConfigMap holds 1 MiB, so the paths are spread over sixteen. */
export const destroyedId = (path: string): string => hash8(path).charAt(0);
export const destroyedRef = (path: string): Ref => recordRef(DESTROYED_FORMAT, destroyedId(path));

const pathsIn = memoize(({ data = {} }: ConfigMap) => DESTROYED_FORMAT.schema.parse(data).paths);

/** Whatever the record's version: a path must not open because a newer release listed it. */
export function destroyedIn(record: ConfigMap | undefined): ReadonlySet<string> {
  return record ? pathsIn(record) : new Set();
}

/** The paths that one version of a record lists and the other does not. */
export function changedPaths(next: ConfigMap | undefined, previous: ConfigMap | undefined): string[] {
  const [now, before] = [destroyedIn(next), destroyedIn(previous)];
  return [...now, ...before].filter((path) => now.has(path) !== before.has(path));
}
