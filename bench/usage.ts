import { randomUUID } from 'node:crypto';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { recordsOf } from '@/lib/state';
import type { UsageReport } from '@/lib/usage/api';
import { applyChanges, type Change } from '@/lib/usage/changes';
import { SHARD_FORMAT, shardOf } from '@/lib/usage/record';
import { Records } from '@/server/cluster/records';
import type { KubeClient } from '@/server/kube/client';
import { waitUntil } from '@/server/process/timing';
import { nowInSeconds } from '@/server/usage/history';
import { loadFleet, NARROW_USERS, PER_NAMESPACE, refAt, WIDE_NAMESPACES, WIDE_USERS } from './fleet/load';
import { median, megabytes, ms, percentile, repeat, report, reportUnder, timed } from './fleet/measure';
import { startServer, type Server } from './fleet/server';
import { DELETED, storeHistory, storeMeasurements } from './fleet/usage';
import { withKubernetes } from './support/kubernetes';

/*
 * The Usage page's data from the production build. Every control plane has a size and 30 days of history, and each
 * tenant has two that were deleted. The arguments are the sizes of the fleet.
 */

const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1_000, 10_000];
const TARGET_MS = 100;
const VIEWS = ['controlPlane', 'tenant', 'costCentre'].flatMap((by) =>
  ['-bytes', '-requests', '-hours', 'name'].map((sort) => `groupBy=${by}&sort=${sort}`),
);
const [NARROW = '', WIDE = ''] = [NARROW_USERS[0], WIDE_USERS[0]];
const tokens = Object.fromEntries(['admin', 'planedeck', NARROW, WIDE].map((user) => [user, randomUUID()]));

async function measure(server: Server, admin: KubeClient, size: number): Promise<void> {
  const usage = async (user: string, query = ''): Promise<UsageReport> =>
    (await server.get(user, `/usage?${query}`)).json() as Promise<UsageReport>;
  const baseline = await repeat(3, () =>
    timed(() => Promise.all([admin.list(CONTROL_PLANES), admin.list(CONFIG_MAPS, recordsOf(SHARD_FORMAT))])),
  );
  report('Baseline: listing the fleet and its history', ms(median(baseline)));

  const tenants = size / PER_NAMESPACE;
  const readers = [
    ['An admin', 'admin', tenants],
    ['A member of 1 tenant', NARROW, 1],
    [`A member of ${Math.min(tenants, WIDE_NAMESPACES)}`, WIDE, Math.min(tenants, WIDE_NAMESPACES)],
  ] as const;
  for (const [who, user, seen] of readers) {
    // Any page has made these access reviews before the Usage page is opened.
    await (await server.get(user, '/control-planes')).json();
    reportUnder(`${who}, the very first call`, await timed(() => usage(user)), TARGET_MS);
    const { total, totals, days } = await usage(user);
    const isWhole = totals.unmeasured === 0 && days.every(({ requests, bytes }) => requests && bytes);
    if (total !== seen * (PER_NAMESPACE + DELETED.length) || !isWhole) throw new Error(`${user} lacks some usage.`);
    const times = await repeat(5 * VIEWS.length, (index) => timed(() => usage(user, VIEWS[index % VIEWS.length])));
    reportUnder(`${who}, any view, median`, median(times), TARGET_MS);
    reportUnder(`${who}, any view, p95`, percentile(times, 0.95), TARGET_MS);
  }

  const { namespace, name } = refAt(0);
  const uid = (await admin.get(NAMESPACES, { name: namespace }))?.metadata.uid ?? '';
  const afterChange = await repeat(9, async () => {
    const before = (await usage('admin')).totals.requests;
    const change: Change = { namespace, uid, name, kind: 'counted', at: nowInSeconds(), requests: 1, errors: 0 };
    await new Records(admin, SHARD_FORMAT).change(shardOf(namespace, name), (shard = []) =>
      applyChanges(shard, [change], nowInSeconds()),
    );
    let time = 0;
    await waitUntil('the change', async () => {
      const began = performance.now();
      const { requests } = (await usage('admin')).totals;
      time = performance.now() - began;
      return requests !== before;
    });
    return time;
  });
  reportUnder('The first call that shows a change, slowest', Math.max(...afterChange), TARGET_MS);
  report('The whole CSV', ms(await timed(async () => (await server.get('admin', '/usage.csv')).text())));
  const { items } = await admin.list(CONFIG_MAPS, recordsOf(SHARD_FORMAT));
  const sizes = items.map(({ data }) => JSON.stringify(data).length);
  report(
    'The history, stored',
    `${megabytes(sizes.reduce((a, b) => a + b))}, largest record ${Math.ceil(Math.max(...sizes) / 1000)} kB`,
  );
  report('Server memory, resident', megabytes(await server.metric('process_resident_memory_bytes')));
}

for (const size of SIZES) {
  if (!Number.isInteger(size / PER_NAMESPACE) || size <= 0)
    throw new Error(`A size must be a multiple of ${PER_NAMESPACE}.`);
  await withKubernetes(tokens, async (kubernetes) => {
    console.log(`${size} control planes`);
    await loadFleet(kubernetes, size, { isWhole: false });
    const { admin } = kubernetes.apiServer;
    await Promise.all([storeHistory(admin, size), storeMeasurements(admin)]);
    const kubeconfig = await kubernetes.saveKubeconfig('planedeck.kubeconfig', 'planedeck', {
      token: tokens.planedeck,
    });
    const server = await startServer(kubeconfig, tokens);
    await measure(server, admin, size).finally(() => server.stop());
  });
}
