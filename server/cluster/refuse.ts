import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { guard, type Change } from '@/lib/guards/guard';
import type { Problem } from '@/lib/guards/problem';
import type { KubeObject } from '@/lib/kube/object';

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
