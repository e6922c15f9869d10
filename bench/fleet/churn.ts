import { resourcePath } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { sleep } from '@/server/process/timing';
import type { Kubernetes } from '@/server/sandbox/kubernetes';
import { etcdWriter } from './etcd';
import { statusOf } from './load';
import { report } from './measure';
import type { Server } from './server';

export const CHANGES_PER_SECOND = 200;
const CHANGES_AT_ONCE = 5;
const CHANGING = 2_000;
const COST_MS = 20_000;

/** Changes statuses at a steady rate until the signal aborts. Resolves to the rate that it reached. */
export type Churn = (signal: AbortSignal) => Promise<number>;

/** The writes go to etcd: on two cores, the API server's own work for 200 a second would leave nothing to measure. */
export async function prepareChurn(kubernetes: Kubernetes): Promise<Churn> {
  const put = etcdWriter(kubernetes);
  const { items } = await kubernetes.apiServer.admin.request<{ items: ControlPlane[] }>({
    method: 'GET',
    path: resourcePath(CONTROL_PLANES, {}),
    query: { limit: CHANGING },
    timeoutMs: 60_000,
  });
  let sent = 0;
  const nextChange = (): ControlPlane => {
    const [round, object] = [Math.floor(sent / items.length), items[(sent++ * 7919) % items.length] as ControlPlane];
    return { ...object, status: statusOf(object.metadata, round % 2 === 0 ? `Change${sent}` : undefined) };
  };

  return async (signal) => {
    const [began, first] = [performance.now(), sent];
    while (!signal.aborted) {
      await put(Array.from({ length: CHANGES_AT_ONCE }, () => [CONTROL_PLANES, nextChange()]));
      await sleep(Math.max(0, began + ((sent - first) * 1000) / CHANGES_PER_SECOND - performance.now()));
    }
    return ((sent - first) * 1000) / (performance.now() - began);
  };
}

/** All that the process does meanwhile is counted: the cache, the findings, the reconcilers and collecting garbage. */
export async function measureChangeCost(server: Server, churn: Churn): Promise<void> {
  const seconds = (): Promise<number> => server.metric('process_cpu_seconds_total');
  const before = await seconds();
  const changes = ((await churn(AbortSignal.timeout(COST_MS))) * COST_MS) / 1000;
  await server.get('admin', '/findings?limit=1');
  report("The server's CPU for one change", `${((((await seconds()) - before) * 1000) / changes).toFixed(2)} ms`);
}
