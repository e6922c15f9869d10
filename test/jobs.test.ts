import { once } from 'node:events';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { AppError } from '@/lib/errors';
import { addHistory, goalOf, jobJournalSchema, journalFormat, journalName } from '@/lib/jobs/journal';
import { CONFIG_MAPS, LEASES } from '@/lib/kube/resources';
import { buildRecord, readRecord, recordMeta } from '@/lib/state';
import { Job, launch } from '@/server/cluster/jobs/job';
import { cancelHolder, heldLease, isLocked, JobLock } from '@/server/cluster/jobs/lock';
import { notYet } from '@/server/cluster/jobs/retry';
import { pathLock } from '@/server/cluster/jobs/supervisor';
import { borrowCluster } from './support/shared';

// A type of job that is no migration, so that the engine cannot come to depend on those.
const COPY = {
  journal: journalFormat({ record: 'copy', version: '1' }, jobJournalSchema),
  lock: recordMeta({ record: 'copy-lock', version: '1' }, 'copy'),
  busy: 'Conflict',
  refused: 'Invalid',
  finished: 'Succeeded',
};

let cluster, client;
beforeAll(async () => {
  cluster = await borrowCluster();
  client = cluster.admin;
});
afterAll(() => cluster?.stop());

const stored = async (id) =>
  readRecord(COPY.journal, await client.get(CONFIG_MAPS, recordMeta(COPY.journal, journalName(COPY.journal, id))));

/** Starts or resumes a job. A step named in `faults` throws the next error of its list. */
async function drive(id, faults = {}, earlier = undefined) {
  const taken = [];
  const step = (name, standing) => async (run) => {
    taken.push(name);
    if (faults[name]?.length) throw faults[name].shift();
    await run.each([1, 2, 3], async () => undefined);
    run.journal.standing = standing(run.journal);
  };
  class Copy extends Job {
    procedure = {
      steps: { check: step('check', () => 'between'), write: step('write', goalOf) },
      closing: { tidy: step('tidy', goalOf) },
    };
    totalOf = () => 0;
  }
  const { ended } = await launch(client, COPY, async (lock) => {
    const journal = earlier ?? { id, direction: 'forward', standing: 'before', steps: [], history: [] };
    addHistory(journal, { username: 'admin' }, 'drove');
    if (!earlier) await client.create(CONFIG_MAPS, buildRecord(COPY.journal, journalName(COPY.journal, id), journal));
    return new Copy(COPY, { client, signal: new AbortController().signal }, lock, journal).restart();
  });
  await ended;
  expect(await isLocked(client, COPY)).toBe(false);
  return { ...(await stored(id)), taken };
}

test('a step that the cluster is not ready for is repeated, and its work is counted', async () => {
  const { phase, steps, taken } = await drive('patient', { write: [notYet('Soon.')] });
  expect([phase, taken]).toEqual(['Succeeded', ['check', 'write', 'write', 'tidy']]);
  expect(steps).toMatchObject(Array(3).fill({ state: 'done', done: 3, total: 3 }));
});

test('a refusal before any change turns the job round, and only its closing steps are taken', async () => {
  expect(await drive('refused', { check: [new AppError('Invalid', 'No.')] })).toMatchObject({
    phase: 'RolledBack',
    error: 'No. Nothing was changed.',
    taken: ['check', 'tidy'],
  });
});

test.each([
  ['write', ['check', 'write', 'tidy']],
  ['tidy', ['tidy']],
])('a job that fails in %s is Interrupted, and a resume takes %j', async (name, taken) => {
  const { phase, error, steps } = await drive(name, { [name]: [new AppError('Invalid', 'No.')] });
  expect([phase, error, steps.find(({ state }) => state === 'failed').name]).toEqual(['Interrupted', 'No.', name]);
  expect(await drive(name, {}, await stored(name))).toMatchObject({ phase: 'Succeeded', taken });
});

test('a live lock is refused to others, and one that was taken over lets no write through', async () => {
  const lock = await JobLock.take(client, COPY);
  await expect(JobLock.take(client, COPY)).rejects.toThrow('Another copy is running');

  await client.patch(LEASES, COPY.lock, { spec: { holderIdentity: 'another', renewTime: null } });
  await expect.poll(() => lock.ensure().catch(({ message }) => message)).toMatch('has taken over this copy');
  await lock.release();
  expect((await client.get(LEASES, COPY.lock)).spec.holderIdentity).toBe('another');

  // That holder never renews it, so it is waited out.
  await (await JobLock.take(client, COPY)).release();
  expect((await client.get(LEASES, COPY.lock)).spec).toEqual({ holderIdentity: '' });
});

test('a request to cancel reaches the holder of a lock, and not the next one', async () => {
  const lock = await JobLock.take(client, COPY);
  const held = lock.during(() => once(lock.cancelled, 'abort'));
  await cancelHolder(client, await heldLease(client, COPY.lock), 'alice');
  await held;
  expect(lock.cancelled.reason.message).toBe('It was cancelled by alice.');

  await (
    await JobLock.take(client, COPY)
  ).during(async (next) => {
    // A renewal begins only once the one before has been read, so two of them show that the request was passed over.
    const renewals = new Set();
    await expect.poll(async () => renewals.add((await heldLease(client, COPY.lock)).spec.renewTime).size).toBe(3);
    expect(next.cancelled.aborted).toBe(false);
  });
});

const RESTORE = { id: 'r-1', kind: 'restore', startedAt: '' };

/** The real client, which lets something else happen between each read and its reply. */
function pausingAfterReads(meanwhile) {
  const get = (...args) => client.get(...args).then(async (lease) => (await meanwhile(lease), lease));
  return Object.assign(Object.create(client), { get });
}

test('a refusal names the job that held the path, even if that has just ended', async () => {
  const lock = await JobLock.take(client, pathLock('ending'), RESTORE);
  const versions = new Set();
  const rival = pausingAfterReads((lease) => versions.add(lease.metadata.resourceVersion).size > 1 && lock.release());
  await expect(JobLock.take(rival, pathLock('ending'))).rejects.toThrow('The restore r-1 is acting');
  expect(await isLocked(client, pathLock('ending'))).toBe(false);
});

test('the loser of a race for a path is told who won it', async () => {
  let winner;
  const loser = pausingAfterReads(async () => (winner ??= await JobLock.take(client, pathLock('raced'), RESTORE)));
  await expect(JobLock.take(loser, pathLock('raced'))).rejects.toThrow('The restore r-1 is acting');
  await winner.release();
});
