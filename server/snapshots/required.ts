import { resourceOfBlueprint } from '@/lib/blueprints/kinds';
import { AppError } from '@/lib/errors';
import { OWN, readSource } from '@/lib/fleet/schedules';
import { permission } from '@/lib/rbac/permissions';
import { CLASSES } from '@/lib/schemas/kinds';
import type { ContentsJournal, SnapshotJournal } from '@/lib/snapshots/journal';
import { requirementsOn } from '@/lib/snapshots/required';
import { sourcesServedBy } from '@/lib/snapshots/retention';
import type { Actor } from '../cluster/actor';
import type { WriteContext } from '../cluster/cluster';

/** Whoever may edit a class or a blueprint could end its schedule anyway. */
export async function mayOverrule(actor: Actor, source: string): Promise<boolean> {
  const { kind, namespace, name } = readSource(source);
  const resource = kind === 'class' ? CLASSES : resourceOfBlueprint({ namespace });
  return (await actor.can(permission('update', resource, { namespace, name }))) || actor.isPlatformAdmin();
}

export function askWhoever(source: string): string {
  return readSource(source).namespace ? 'Ask someone who may edit that blueprint' : 'Ask a platform admin';
}

/** Cancelling each required snapshot as it begins would be as good as ending its schedule. */
export async function requireRightToCancel(actor: Actor, journal: ContentsJournal): Promise<void> {
  for (const source of sourcesServedBy(journal)) {
    if (source === OWN || (await mayOverrule(actor, source))) continue;
    const { kind, name } = readSource(source);
    const message = `The ${kind} "${name}" requires the snapshot ${journal.id}. ${askWhoever(source)} to cancel it, or wait for it to end.`;
    throw new AppError('Protected', message);
  }
}

/** Refuses to erase a snapshot that a class or a blueprint requires, unless the actor may overrule that. */
export async function requireRightToErase(
  { actor, fleet, services }: WriteContext,
  doomed: SnapshotJournal[],
  otherwise = '',
): Promise<void> {
  for (const snapshot of doomed) {
    const journals = services.snapshots.on(snapshot.clusterPath);
    for (const { source, until } of requirementsOn(snapshot, journals, fleet, Date.now())) {
      if (await mayOverrule(actor, source)) continue;
      const { kind, name } = readSource(source);
      const end = until ? new Date(until).toISOString() : 'newer ones have replaced it';
      const message = `The ${kind} "${name}" requires the snapshot ${snapshot.id} until ${end}. ${askWhoever(source)} to erase it sooner${otherwise}.`;
      throw new AppError('Protected', message);
    }
  }
}
