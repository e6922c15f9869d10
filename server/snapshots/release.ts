import { AppError } from '@/lib/errors';
import { OWN, presentSources, readSource, schedulesOf } from '@/lib/fleet/schedules';
import type { Ref } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { Context } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import { askWhoever, mayOverrule } from './required';

/** Ends the schedules of the classes and blueprints that a control plane has left. The snapshots that they took stay. */
export async function releaseSchedules({ cluster, actor }: Context, ref: Ref): Promise<{ released: number }> {
  const opened = await cluster.open(actor, permission('patch', CONTROL_PLANES, ref), { write: true });
  const { fleet, services } = opened;
  const controlPlane = await readControlPlane(opened, ref);
  const present = presentSources(controlPlane, fleet);
  const earlier = schedulesOf(controlPlane, fleet)
    .map(({ source }) => source)
    .filter((source) => source !== OWN && !present.includes(source));
  const allowed = await Promise.all(earlier.map((source) => mayOverrule(actor, source)));
  const released = earlier.filter((_, index) => allowed[index]);
  if (earlier[0] && released.length === 0) {
    const { kind, name } = readSource(earlier[0]);
    throw new AppError(
      'Forbidden',
      `The ${kind} "${name}" requires this schedule. ${askWhoever(earlier[0])} to end it.`,
    );
  }
  if (released.length > 0) {
    await services.claims.forgetScheduleSources(pathOf(controlPlane), released);
    const names = released.map(readSource).map(({ kind, name }) => `the ${kind} ${name}`);
    actor.record({
      namespace: ref.namespace,
      controlPlane: ref.name,
      action: `ended the snapshots that ${names.join(' and ')} required`,
    });
  }
  return { released: released.length };
}
