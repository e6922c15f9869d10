import { guard, type Guarded } from '@/lib/guards/guard';
import type { Problem } from '@/lib/guards/problem';
import type { Resource } from '@/lib/kube/resources';
import { retryOnConflict } from '../kube/errors';
import type { Opened } from './cluster';
import { refuseOn, requireVersion } from './refuse';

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
