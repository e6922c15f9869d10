import type { Command } from 'commander';
import { AppError } from '@/lib/errors';
import { keyOf } from '@/lib/kube/object';
import { count, plural } from '@/lib/numbers';
import type { RecoveryView } from '@/lib/recovery/api';
import { ageOf, fallsShort, hasWork, isFilling, NOT_RECOVERED } from '@/lib/recovery/words';
import { listSome } from '@/lib/text';
import { wireCluster } from '../app/wire';
import { Actor } from '../cluster/actor';
import type { ClusterConfig } from '../cluster/config';
import { Manager } from '../cluster/manager';
import type { ClusterOptions } from '../kube/clients';
import { reviewIdentity } from '../kube/reviews';
import { logOnlyProblems } from '../process/log';
import { sleep } from '../process/timing';
import { getRecovery, startRecovery } from '../recovery/commands';
import { connectTo, whileWatching } from './connect';
import { snapshotFlags, withoutWebhookFlag } from './dashboard-flags';
import { kplaneFlags, type KplaneOptions } from './kplane-flags';
import { clusterFlags, flag, newCommand, parseNonEmpty } from './options';
import { applyPlan, printResult, progress, say, table } from './output';

type Options = ClusterOptions &
  KplaneOptions &
  Pick<ClusterConfig, 'snapshotStore' | 'snapshotKey' | 'withoutWebhook'> & { from?: string; yes?: boolean };

const LOOK_EVERY_MS = 200;
/** Longer than a change of leader takes. */
const LEADER_PATIENCE_MS = 30_000;
const LEADER_RECHECK_MS = 5_000;
/** The same exit code as for a partial restore. */
const EXIT_PARTIAL = 5;

export function recoverCommand(): Command {
  return newCommand('recover', 'rebuild a lost management cluster on a new one, from the snapshot store and its key', [
    ...clusterFlags(),
    ...kplaneFlags(),
    ...snapshotFlags('none; this flag is required'),
    flag('--from <id>', 'the saved state to recover, where the store has several').argParser(parseNonEmpty),
    withoutWebhookFlag(),
    flag('--yes', 'do not ask for confirmation'),
  ]).action(run);
}

async function run({ yes, from, ...options }: Options): Promise<void> {
  logOnlyProblems();
  if (!options.snapshotStore)
    throw new AppError('Invalid', 'Name the store of the lost installation with --snapshot-store.');
  const clients = await connectTo(options, say);
  // Here the admin's own rights write Planedeck's records, so the admin is shown any refusal.
  const manager = new Manager({ ...clients, service: clients.self }, options);
  const { cluster, actors, services } = wireCluster(manager);
  const actor = new Actor(actors, await reviewIdentity(clients.self), clients.self, 'self', 'planedeck recover');
  const context = { cluster, actor };

  await whileWatching(manager, async () => {
    const found = await getRecovery(context, { from });
    showStates(found);
    const request = { from: found.from };
    let look = await startRecovery(context, request, { dryRun: true });
    if (hasWork(look())) {
      showReport(look());
      look = await applyPlan(look().plan, { question: `Recover the state ${found.from}?`, yes }, (confirm) =>
        startRecovery(context, request, { confirm }).finally(() => actor.recorded),
      );
      say('\nThe management cluster has been rebuilt from everything that was saved.');
    } else {
      say('\nThere is nothing more to create.');
    }

    const report = await whileFilling(look, () => services.rebuilder.hasLeader());
    showReport(report);
    if (isFilling(report))
      say(
        '\nNo Planedeck is running on this cluster. Start it with the same store and key, and it finishes the recovery.',
      );
    say(['\nWhat a recovery does not bring back:', ...NOT_RECOVERED].join('\n  - '));
    printResult(report);
    if (fallsShort(report)) process.exitCode = EXIT_PARTIAL;
  });
}

/** The leader does the filling, so that goes on if this command is stopped. */
async function whileFilling(look: () => RecoveryView, hasLeader: () => Promise<boolean>): Promise<RecoveryView> {
  let [ledAt, askedAt] = [Date.now(), Date.now()];
  for (;;) {
    const began = performance.now();
    const report = look();
    if (Date.now() - askedAt > LEADER_RECHECK_MS) {
      askedAt = Date.now();
      if (await hasLeader().catch(() => false)) ledAt = askedAt;
    }
    const filling = report.controlPlanes.filter(({ state }) => state === 'Filling');
    const isOver = filling.length === 0 || Date.now() - ledAt > LEADER_PATIENCE_MS;
    progress(isOver ? '' : `Filling ${plural(filling.length, 'control plane')}: ${listSome(filling.map(keyOf), 3)}`);
    if (isOver) return report;
    await sleep(Math.max(LOOK_EVERY_MS, 10 * (performance.now() - began)));
  }
}

function showStates({ states, from }: RecoveryView): void {
  if (states.length === 0) return;
  const rows = states.map(({ id, cluster, savedAt, tenants, controlPlanes, remark = '' }) => [
    id === from ? '*' : '',
    ...[id, cluster, `${ageOf(savedAt, Date.now())} ago`, count(tenants), count(controlPlanes), remark],
  ]);
  say(`\n${table([['', 'SAVED STATE', 'CLUSTER', 'SAVED', 'TENANTS', 'CONTROL PLANES', 'NOTE'], ...rows])}`);
}

function showReport({ parts, controlPlanes, left, notes }: RecoveryView): void {
  const counts = parts.map(({ what, missing, present, left }) => [what, ...[missing, present, left].map(count)]);
  say(`\n${table([['', 'TO CREATE', 'THERE', 'LEFT OUT'], ...counts])}`);
  const rows = controlPlanes.map(({ state, snapshot, note = '', ...ref }) => [
    keyOf(ref),
    state,
    ...(snapshot
      ? [snapshot.id + (snapshot.isComplete ? '' : ' (partial)'), ageOf(snapshot.takenAt, Date.now())]
      : ['none', '']),
    note,
  ]);
  if (rows.length > 0) say(`\n${table([['CONTROL PLANE', 'STATE', 'SNAPSHOT', 'AGE', 'NOTE'], ...rows])}`);
  const lines = [
    ...left.map(({ what, names, reason }) => `${what} left out (${listSome(names)}): ${reason}`),
    ...notes,
  ];
  if (lines.length > 0) say(['', ...lines].join('\n'));
}
