import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ListMultipartUploadsCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { generateX25519Identity } from 'age-encryption';
import { afterAll, describe, expect, test } from 'vitest';
import { CONFIG_MAPS, NAMESPACES, SECRETS } from '@/lib/kube/resources';
import { STATE_NAMESPACE } from '@/lib/state';
import { findProgram, pathDirectories } from '@/server/process/programs';
import { mapAtOnce, waitUntil } from '@/server/process/timing';
import { cp, refusal } from '../support/api';
import { addControlPlane, apiServerPid } from '../support/inside';
import { findS3Server, startS3 } from '../support/s3';
import {
  admin,
  begin,
  ended,
  enter,
  filesOf,
  platform,
  prod,
  restore,
  serve,
  snapshot,
  snapshotsIn,
  stopControllers,
  store,
  withControllers,
} from './world';

const OBJECTS = 600;
let busy, saved;

const marker = { namespace: 'default', name: 'marker' };
const countIn = async ({ client }) =>
  (await client.list(CONFIG_MAPS, { namespace: 'bulk', metadataOnly: true })).items.filter(({ metadata }) =>
    metadata.name.startsWith('item-'),
  ).length;
const pidOf = ({ clusterPath }) => apiServerPid({ cli: { child: process } }, clusterPath);

/** A restore and a clone are both refused in these words, and leave everything as it was. */
async function expectRefusal(of, words: RegExp) {
  const snapshots = (await admin.get(snapshotsIn('team-b'))).body.items.length;
  expect(await restore(busy, of, { prune: true })).toMatchObject({
    phase: 'Failed',
    error: expect.stringMatching(new RegExp(`${words.source}.*Nothing was changed`)),
  });
  expect(await busy.client.get(CONFIG_MAPS, marker)).toBeDefined();
  expect((await admin.get(snapshotsIn('team-b'))).body.items).toHaveLength(snapshots);
  expect((await admin.post(cp('team-b'), { name: 'never', fromSnapshot: of.id })).body.error.message).toMatch(words);
  expect((await admin.get(cp('team-b', 'never'))).status).toBe(404);
}

describe('failing', () => {
  afterAll(() => stopControllers(busy));

  test('killed during a snapshot, a restore and a clone, the next leader finishes all three', async () => {
    busy = await addControlPlane(admin, 'team-b', 'busy');
    await busy.client.create(NAMESPACES, { metadata: { name: 'bulk' } });
    await withControllers(busy);
    const names = Array.from({ length: OBJECTS }, (_, index) => `item-${index}`);
    await mapAtOnce(8, names, (name) => busy.client.create(CONFIG_MAPS, { metadata: { namespace: 'bulk', name } }));
    saved = await snapshot(busy);
    const query = { fieldSelector: 'metadata.name!=kube-root-ca.crt' };
    await busy.client.request({
      method: 'DELETE',
      path: '/api/v1/namespaces/bulk/configmaps',
      query,
      timeoutMs: 120_000,
    });

    // Each job is held in the middle by stopping the API server that it works on.
    const held = [];
    async function hold(plane, isUnderWay) {
      const pid = pidOf(plane);
      await waitUntil('the job to be under way', isUnderWay, { timeoutMs: 150_000 });
      process.kill(pid, 'SIGSTOP');
      held.push(pid);
    }
    const jobs = [];
    let clone;
    try {
      await admin.post(cp('team-b'), { name: 'half', fromSnapshot: saved.id });
      clone = await enter('team-b', 'half');
      jobs.push(`${clone.path}/restores/${(await admin.get(`${clone.path}/restores`)).body.items[0].id}`);
      await hold(clone, async () => (await countIn(clone)) > 0);
      jobs.push(await begin(busy, 'restores', { snapshot: saved.id }));
      await hold(busy, async () => (await countIn(busy)) > 0);
      await hold(prod, () => true);
      jobs.push(await begin(prod, 'snapshots'));
      await expect.poll(() => filesOf(prod).join()).toContain('.partial');
      for (const path of jobs)
        expect((await admin.get(path)).body, path).toMatchObject({ phase: 'Running', progress: {} });
      expect((await admin.get(clone.path)).body).toMatchObject({ ready: false, reason: 'Cloning' });
      await platform.planedeck.stop('SIGKILL');
    } finally {
      for (const pid of held) process.kill(pid, 'SIGCONT');
    }

    await serve();
    const [cloned, restored, taken] = await Promise.all(jobs.map((path) => ended(path)));
    expect([cloned, restored, taken]).toMatchObject(Array(3).fill({ phase: 'Succeeded', complete: true }));
    expect([await countIn(clone), await countIn(busy)]).toEqual([OBJECTS, OBJECTS]);
    await expect.poll(async () => (await admin.get(clone.path)).body.ready).toBe(true);
    expect(filesOf(prod).filter((name) => name.startsWith(taken.id))).toEqual([`${taken.id}.jsonl.gz.age`]);
    // The snapshot to undo with is from before the first try.
    expect((await admin.get(snapshotsIn('team-b', restored.undo))).body.objects).toBe(saved.objects - OBJECTS);
    await busy.client.create(CONFIG_MAPS, { metadata: marker });
  }, 360_000);

  test('a damaged file and a wrong key are named before anything is changed', async () => {
    const file = join(store, busy.clusterPath, `${saved.id}.jsonl.gz.age`);
    const whole = readFileSync(file);
    for (const damaged of [whole.subarray(0, -1), whole.map((byte, index) => (index === 1000 ? byte ^ 1 : byte))]) {
      writeFileSync(file, damaged);
      await expectRefusal(saved, /file is damaged/);
    }
    writeFileSync(file, whole);

    const keys = join(platform.directory, 'keys.txt');
    const newer = await generateX25519Identity();
    writeFileSync(keys, newer);
    await serve(['--snapshot-key', keys]);
    await expectRefusal(saved, /encrypted with another key/);

    const older = atob(
      (await platform.kube.get(SECRETS, { namespace: STATE_NAMESPACE, name: 'snapshot-key' })).data.key,
    );
    writeFileSync(keys, `\uFEFF# rotated\r\n${newer}\r\n${older}`);
    await serve(['--snapshot-key', keys]);
    expect(await restore(busy, saved, { dryRun: true })).toMatchObject({ complete: true });
  });

  test.skipIf(!findProgram('prlimit', pathDirectories(process.env)))(
    'on a full disk a snapshot leaves no file, and a restore does not begin',
    async () => {
      const files = filesOf(busy);
      execFileSync('prlimit', ['--pid', String(platform.planedeck.child.pid), '--fsize=1000']);
      const failed = { phase: 'Failed', error: expect.stringMatching(/store is full.*Nothing was changed/) };
      expect(await snapshot(busy)).toMatchObject({ ...failed, objects: 0 });
      expect(await restore(busy, saved, { prune: true })).toMatchObject(failed);
      expect([filesOf(busy), await busy.client.get(CONFIG_MAPS, marker)]).toEqual([files, expect.anything()]);
    },
  );

  test('a real S3 server takes a snapshot in parts, and its being down is named', async ({ skip }) => {
    skip(!(await findS3Server()));
    const Bucket = 'snapshots';
    const s3 = await startS3(Bucket);
    try {
      await platform.serve(['--snapshot-store', `s3://${Bucket}/of/planedeck`], s3.env);
      const large = Array.from({ length: 12 }, (_, index) => ({
        metadata: { namespace: 'default', name: `large-${index}` },
        data: { noise: randomBytes(700_000).toString('base64') },
      }));
      for (const object of large) await busy.client.create(CONFIG_MAPS, object);
      await busy.client.delete(CONFIG_MAPS, marker);
      const remote = await snapshot(busy);
      expect(remote.bytes).toBeGreaterThan(8e6);
      for (const { metadata } of large) await busy.client.delete(CONFIG_MAPS, metadata);

      const restored = await restore(busy, remote, { objects: [{ type: 'configmaps', ...large[7].metadata }] });
      expect((await busy.client.get(CONFIG_MAPS, large[7].metadata)).data).toEqual(large[7].data);
      expect((await admin.delete(snapshotsIn('team-b', restored.undo))).status).toBe(200);
      const { Contents } = await s3.client.send(
        new ListObjectsV2Command({ Bucket, Prefix: `of/planedeck/${busy.clusterPath}` }),
      );
      expect(Contents).toMatchObject([
        { Key: `of/planedeck/${busy.clusterPath}/${remote.id}.jsonl.gz.age`, Size: remote.bytes },
      ]);
      expect((await s3.client.send(new ListMultipartUploadsCommand({ Bucket }))).Uploads ?? []).toEqual([]);

      await s3.stop();
      await busy.client.create(CONFIG_MAPS, { metadata: marker });
      await expectRefusal(remote, /store cannot be reached/);
      expect(await snapshot(busy)).toMatchObject({
        phase: 'Failed',
        error: expect.stringContaining('store cannot be reached'),
      });
      expect(refusal(await admin.delete(snapshotsIn('team-b', remote.id)))[1]).toBe('SnapshotFailed');
    } finally {
      await s3.stop();
    }
  });

  test('without a store, every way in says how to turn snapshots on', async () => {
    await platform.serve();
    expect((await admin.get(snapshotsIn('team-b'))).body.off).toContain('--snapshot-store');
    for (const reply of [
      await admin.post(`${busy.path}/snapshots`, {}),
      await admin.post(`${busy.path}/restores`, { snapshot: saved.id }),
      await admin.post(cp('team-b'), { name: 'never', fromSnapshot: saved.id }),
      await admin.patch(busy.path, { snapshotSchedule: { every: 3600, keep: 2 } }),
    ])
      expect(reply.body.error).toMatchObject({
        code: 'SnapshotsOff',
        message: expect.stringContaining('--snapshot-store'),
      });
    await serve();
  });
});
