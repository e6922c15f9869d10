import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { guard, type Change, type Guarded } from '@/lib/guards/guard';
import type { Problem } from '@/lib/guards/problem';
import { sortedJson } from '@/lib/json';
import type { KubeObject } from '@/lib/kube/object';
import type { Resource } from '@/lib/kube/resources';
import { retryOnConflict } from '../kube/errors';
import { sha256 } from '../process/hash';
import type { WriteContext } from './cluster';

export function refuseOn(problems: Problem[]): void {
  const first = problems.find(({ blocking }) => blocking);
  if (first) throw new AppError(first.code, first.message, { field: first.field });
}

export function enforce(change: Change, fleet: Fleet, claims = fleet.claims): void {
  refuseOn(guard(change, fleet, claims));
}

export function requireVersion(
  object: KubeObject & { spec: object },
  resourceVersion?: string,
  revision?: string,
): void {
  const { metadata } = object;
  const isSameVersion = resourceVersion === undefined || resourceVersion === metadata.resourceVersion;
  if (isSameVersion && (revision === undefined || revision === revisionOf(object))) return;
  const message = `"${metadata.name}" has changed since you read it, so nothing was saved. Load the latest, and check your edit against it.`;
  throw new AppError('Conflict', message, { field: isSameVersion ? 'revision' : 'resourceVersion' });
}

type Patch = { metadata?: object; spec: object };

export interface GuardedPatch<T extends Guarded> {
  resource: Resource<T>;
  read(): Promise<T>;
  /** In place of the guards' verdict from the cache alone. */
  judge?(object: T, previous: T): Promise<Problem[]>;
  /** Called once the guards have passed the result, and before it is written. It throws to refuse. */
  confirm?(object: T, previous: T): void;
  patch: Patch | ((previous: T) => Patch);
  /** The version that the user edited. Without one, the patch is applied to whatever is there. */
  resourceVersion?: string;
  revision?: string;
  dryRun?: boolean;
}

export type Patched<T> = Record<'previous' | 'object', T>;

/** A dry run shows the guards the real result, and the write is pinned to the version that they judged. */
export function patchGuarded<T extends Guarded>(
  { actor, fleet }: WriteContext,
  edit: GuardedPatch<T>,
): Promise<Patched<T>> {
  return retryOnConflict(async () => {
    const previous = await edit.read();
    requireVersion(previous, edit.resourceVersion, edit.revision);
    const wanted = typeof edit.patch === 'function' ? edit.patch(previous) : edit.patch;
    const patch = { ...wanted, metadata: { ...wanted.metadata, resourceVersion: previous.metadata.resourceVersion } };
    const object = await actor.client.patch(edit.resource, previous.metadata, patch, { dryRun: true });
    const problems = await edit.judge?.(object, previous);
    refuseOn(problems ?? guard({ action: 'update', object, previous }, fleet));
    edit.confirm?.(object, previous);
    return {
      previous,
      object: edit.dryRun ? object : await actor.client.patch(edit.resource, previous.metadata, patch),
    };
  });
}

/** Changes when anything that a form edits does, and not with the status, as the resourceVersion would. */
export function revisionOf({ metadata: { uid, labels }, spec }: KubeObject & { spec: object }): string {
  return sha256(sortedJson([uid, labels ?? {}, spec])).slice(0, 16);
}
