import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import * as kinds from '@/lib/kube/resources';
import { stepNames } from '@/server/cluster/jobs/job';
import { PROCEDURES } from '@/server/migration/procedures';
import { expectSuccess, list, migratedState, NEW_IMAGE, startLegacyCluster } from '../support/legacy';
import { killPointsOf, startTripwire } from '../support/tripwire';

const POINTS = killPointsOf(stepNames(PROCEDURES.scope));
let cluster, tripwire, before, run;

beforeAll(async () => {
  cluster = await startLegacyCluster();
  tripwire = await startTripwire(cluster);
  before = await cluster.state();
  run = ['run', '--mapping', cluster.mapping, '--operator-image', NEW_IMAGE];
});
afterAll(() => (tripwire?.stop(), cluster?.stop()));

async function expectStart() {
  expect(await cluster.state()).toEqual(before);
  expect(cluster.watch.finalizing).toEqual([]);
  // The next plan would be blocked by a namespace that the rollback is still deleting.
  const terminating = async () =>
    (await list(cluster.admin, kinds.NAMESPACES)).filter(({ metadata }) => metadata.deletionTimestamp);
  await expect.poll(terminating).toEqual([]);
}

/** Each run resumes the last one, as the other admin, and is killed one point further on. */
async function killAtEveryPoint(args) {
  for (const [index, point] of POINTS.entries()) {
    await tripwire.kill(point, args, index % 2 ? 'admin' : 'second');
    await tripwire.expireLock();
  }
  expectSuccess(await cluster.migrate([...args, '--yes']));
}

describe('killed at every point in turn', () => {
  test('a migration reaches the same end', async () => {
    await killAtEveryPoint(run);
    expect(await cluster.state()).toEqual(migratedState(before, { image: NEW_IMAGE }));
  });

  test('its rollback reaches the same start', async () => {
    await killAtEveryPoint(['rollback']);
    await expectStart();
  });
});

test.each(POINTS)('rolled back after a kill %s %s, it reaches the same start', async (...point) => {
  await tripwire.kill(point, run);
  await tripwire.expireLock();
  expectSuccess(await cluster.migrate(['rollback', '--yes'], 'second'));
  await expectStart();
});
