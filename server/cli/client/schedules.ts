import { CP } from '@/lib/contract/call';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import { describeOrigin } from '@/lib/control-planes/words';
import { AppError } from '@/lib/errors';
import { keyOf } from '@/lib/kube/object';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import { describeSchedule, SCHEDULE_LIMITS } from '@/lib/schemas/lifetime';
import { describeUsage } from '@/lib/snapshots/words';
import { applyPlan, print } from '../output';
import { connectToPlanedeck, locate, type ClientOptions } from './connection';

interface ScheduleOptions extends ClientOptions {
  /** In seconds. */
  every?: number;
  keep?: number;
  off?: boolean;
  release?: boolean;
  yes?: boolean;
}

export async function schedule(name: string, options: ScheduleOptions): Promise<void> {
  const [{ call }, params] = await locate(name, options);
  if (options.release) await call(`DELETE ${CP}/{name}/earlier-schedules`, { params });
  let controlPlane = await call(`GET ${CP}/{name}`, { params });

  if (options.off || options.every !== undefined || options.keep !== undefined) {
    const own = controlPlane.snapshotSchedule;
    const { every = own?.every, keep = own?.keep ?? SCHEDULE_LIMITS.usualKeep } = options;
    if (!options.off && every === undefined)
      throw new AppError('Invalid', `${keyOf(params)} has no schedule of its own yet, so give --every too.`);
    const body = { snapshotSchedule: options.off || every === undefined ? null : { every, keep } };
    const send = (query: PlanQuery): Promise<Planned<ControlPlaneDetail>> =>
      call(`PATCH ${CP}/{name}`, { params, body, query });
    const { plan } = await send({ dryRun: true });
    const asking = {
      question: `Change the schedule of ${keyOf(params)}?`,
      yes: options.yes || plan.effects.length === 0,
    };
    controlPlane = await applyPlan(plan, asking, (confirm) => send({ confirm }));
  }
  const { snapshotSchedules: items, lastSnapshotAt } = controlPlane;
  const lines = [
    ...items.map((each) => `${describeSchedule(each)}. ${describeOrigin(each)}.`),
    ...(items.length === 0 ? [`${keyOf(params)} has no schedule.`] : []),
    lastSnapshotAt ? `Its last complete snapshot is from ${lastSnapshotAt}.` : 'It has no complete snapshot.',
  ];
  print(options.output, { items, lastSnapshotAt }, lines.join('\n'));
}

export async function snapshotLimit(
  name: string,
  options: ClientOptions & { set?: number; reset?: boolean },
): Promise<void> {
  const { call } = await connectToPlanedeck(options);
  const bytes = options.reset ? null : options.set;
  const usage = await (bytes === undefined
    ? call('GET /namespaces/{namespace}/snapshot-usage', { params: { namespace: name } })
    : call('PUT /tenants/{name}/snapshot-limit', { params: { name }, body: { bytes } }));
  print(options.output, usage, describeUsage(usage));
}
