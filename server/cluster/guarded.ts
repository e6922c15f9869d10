import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { guard, type Change, type Guarded } from '@/lib/guards/guard';
import type { Problem } from '@/lib/guards/problem';
import type { KubeObject } from '@/lib/kube/object';
import type { Resource } from '@/lib/kube/resources';
import { retryOnConflict } from '../kube/errors';
import type { Opened } from './cluster';

export function refuseOn(problems: Problem[]): void {
  const first = problems.find(({ blocking }) => blocking);
  if (first) throw new AppError(first.code, first.message, { field: first.field });
}

export function enforce(change: Change, fleet: Fleet, claims = fleet.claims): void {
  refuseOn(guard(change, fleet, claims));
}

export function requireVersion({ metadata }: KubeObject, resourceVersion: string | undefined): void {
  if (resourceVersion === undefined || resourceVersion === metadata.resourceVersion) return;
  const message = `"${metadata.name}" has changed since you read it, so nothing was saved. Load it again, and repeat your edit.`;
  throw new AppError('Conflict', message, { field: 'resourceVersion' });
}

export interface GuardedPatch<T extends Guarded> {
  resource: Resource<T>;
  read(): Promise<T>;
  /** In place of the guards' verdict from the cache alone. */
  judge?(object: T, previous: T): Promise<Problem[]>;
  patch: { metadata?: object; spec: object };
  /** The version that the user edited. Without one, the patch is applied to whatever is there. */
  resourceVersion?: string;
  dryRun?: boolean;
}

export type Patched<T> = Record<'previous' | 'object', T>;

/** A dry run shows the guards the real result, and the write is pinned to the version that they judged. */
export function patchGuarded<T extends Guarded>({ actor, fleet }: Opened, edit: GuardedPatch<T>): Promise<Patched<T>> {
  return retryOnConflict(async () => {
    const previous = await edit.read();
    requireVersion(previous, edit.resourceVersion);
    const patch = {
      ...edit.patch,
      metadata: { ...edit.patch.metadata, resourceVersion: previous.metadata.resourceVersion },
    };
    const object = await actor.client.patch(edit.resource, previous.metadata, patch, { dryRun: true });
    const problems = await edit.judge?.(object, previous);
    refuseOn(problems ?? guard({ action: 'update', object, previous }, fleet));
    return {
      previous,
      object: edit.dryRun ? object : await actor.client.patch(edit.resource, previous.metadata, patch),
    };
  });
}
