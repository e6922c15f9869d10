import { createHash, randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import {
  CreateBucketCommand,
  ListObjectVersionsCommand,
  PutBucketVersioningCommand,
  PutObjectLegalHoldCommand,
  PutObjectLockConfigurationCommand,
} from '@aws-sdk/client-s3';
import { generateX25519Identity } from 'age-encryption';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { NAMESPACES } from '@/lib/kube/resources';
import { newJournal, SNAPSHOT_FORMAT } from '@/lib/snapshots/journal';
import { ClaimRecords } from '@/server/claims/records';
import { Records } from '@/server/cluster/records';
import { listen } from '@/server/http/listen';
import { waitUntil } from '@/server/process/timing';
import { LOOPBACK } from '@/server/sandbox/ports';
import { fileKey, headerLine } from '@/server/snapshots/file';
import { s3Store } from '@/server/snapshots/storage/s3';
import { refusal } from './support/api';
import { removeDirectory, scratchDirectory } from './support/cli';
import { installAll } from './support/installed';
import { addTenant } from './support/kube';
import { findS3Server, startS3 } from './support/s3';
import { borrowCluster } from './support/shared';

describe.skipIf(!(await findS3Server()))('the store (needs SeaweedFS)', () => {
  const directory = scratchDirectory();
  const keyFile = join(directory, 'key');
  const none = join(directory, 'none');
  const NO_SETTINGS = {
    AWS_CONFIG_FILE: none,
    AWS_SHARED_CREDENTIALS_FILE: none,
    AWS_REGION: undefined,
    AWS_DEFAULT_REGION: undefined,
    AWS_PROFILE: undefined,
  };
  let s3;

  const useEnv = (env) => Object.entries(env).forEach(([name, value]) => vi.stubEnv(name, value));
  /** A client reads the environment at its first request. */
  async function storeAt(place, env = {}) {
    useEnv(env);
    onTestFinished(() => useEnv({ ...s3.env, ...NO_SETTINGS }));
    return s3Store(new URL(`s3://${place}`));
  }
  const put = (store, key, bytes = Buffer.from(key)) => store.put(key, Readable.from([bytes]));
  async function keysIn(store, prefix = '') {
    const keys = [];
    for await (const { key } of store.list(prefix)) keys.push(key);
    return keys.sort();
  }
  async function versionsIn(Bucket, Prefix) {
    const { Versions = [], DeleteMarkers = [] } = await s3.client.send(
      new ListObjectVersionsCommand({ Bucket, Prefix }),
    );
    return {
      files: Versions.map(({ Key }) => Key),
      markers: DeleteMarkers.length,
      ids: Versions.map(({ VersionId }) => VersionId),
    };
  }

  beforeAll(async () => {
    s3 = await startS3('plain');
    useEnv({ ...s3.env, ...NO_SETTINGS });
    await s3.client.send(new CreateBucketCommand({ Bucket: 'versioned', ObjectLockEnabledForBucket: true }));
    await s3.client.send(
      new PutBucketVersioningCommand({ Bucket: 'versioned', VersioningConfiguration: { Status: 'Enabled' } }),
    );
    writeFileSync(keyFile, await generateX25519Identity());
  });
  afterAll(async () => {
    // The variables stay, so that a request which is still on its way can go only to this server's address.
    await s3?.stop();
    removeDirectory(directory);
  });

  /** Passes requests on to the S3 server, and keeps them. */
  async function overhear() {
    const heard = [];
    const server = createServer(async (incoming, outgoing) => {
      const { method, url, headers } = incoming;
      const body = await buffer(incoming);
      heard.push({ method, headers, md5: createHash('md5').update(body).digest('base64') });
      const onward = request(s3.env.AWS_ENDPOINT_URL_S3 + url, { method, headers }, (reply) =>
        reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
      );
      onward.end(body);
    });
    const url = `http://${LOOPBACK}:${await listen(server, LOOPBACK, 0)}`;
    onTestFinished(() => server.close().closeAllConnections());
    return { heard, env: { AWS_ENDPOINT_URL_S3: url } };
  }

  // SeaweedFS takes a put without a checksum where AWS does not, so the requests themselves are checked.
  test('every put and every part carries its checksum', async () => {
    const { heard, env } = await overhear();
    const store = await storeAt('versioned/sums', env);
    const large = randomBytes(6 * 2 ** 20);
    await put(store, 'small');
    await put(store, 'large', large);
    const puts = heard.filter(({ method }) => method === 'PUT');
    expect(puts.map(({ headers, md5 }) => headers['content-md5'] === md5)).toEqual([true, true, true]);
    expect((await buffer(store.get('large'))).equals(large)).toBe(true);
  });

  test("the region is found where AWS's tools find it", async () => {
    const { heard, env } = await overhear();
    async function regionWith(more) {
      await keysIn(await storeAt('plain', { ...env, ...more }));
      return /Credential=\w+\/\d+\/([\w-]+)/.exec(heard.at(-1).headers.authorization)[1];
    }
    const config = join(directory, 'config');
    writeFileSync(config, '[default]\nregion = eu-north-1\n');
    expect(await regionWith({})).toBe('us-east-1');
    expect(await regionWith({ AWS_CONFIG_FILE: config })).toBe('eu-north-1');
    expect(await regionWith({ AWS_DEFAULT_REGION: 'eu-west-2' })).toBe('eu-west-2');
    expect(await regionWith({ AWS_REGION: 'ap-south-1' })).toBe('ap-south-1');
  });

  test("a delete erases every version of its file, and none of another's", async () => {
    const store = await storeAt('versioned/erasing');
    for (const key of ['db', 'db', 'db-2', 'db-2']) await put(store, key);
    expect(await store.remove('db')).toBe(true);
    expect(await versionsIn('versioned', 'erasing/')).toMatchObject({
      files: ['erasing/db-2', 'erasing/db-2'],
      markers: 0,
    });
    expect([await store.eraseOldVersions('db-2'), await keysIn(store)]).toEqual([true, ['db-2']]);
    expect((await versionsIn('versioned', 'erasing/')).files).toHaveLength(1);
  });

  test('under a default retention a put works, and a delete hides the file and says that it is not erased', async () => {
    const Bucket = 'retained';
    const Rule = { DefaultRetention: { Mode: 'COMPLIANCE', Days: 1 } };
    await s3.client.send(new CreateBucketCommand({ Bucket, ObjectLockEnabledForBucket: true }));
    await s3.client.send(
      new PutObjectLockConfigurationCommand({
        Bucket,
        ObjectLockConfiguration: { ObjectLockEnabled: 'Enabled', Rule },
      }),
    );
    const store = await storeAt(Bucket);
    await put(store, 'db');
    expect([await store.remove('db'), await keysIn(store), (await versionsIn(Bucket, '')).files]).toEqual([
      false,
      [],
      ['db'],
    ]);
  });

  describe('shared by two installations', () => {
    let old, recovered;
    const clusters = [];

    async function start(cluster, place) {
      const app = await cluster.app(['--snapshot-store', `s3://${place}`, '--snapshot-key', keyFile]);
      await waitUntil('the leader', () => app.manager.isLeader && app.services.snapshots.areCurrent);
      return { ...app, kube: cluster.admin, admin: app.as('admin'), snapshots: app.services.snapshots };
    }

    /** A snapshot that a destroyed control plane has left, since these clusters run none. */
    async function leaveSnapshot({ kube, snapshots }, clusterPath) {
      const holder = {
        namespace: 'shop',
        namespaceUid: (await kube.get(NAMESPACES, { name: 'shop' })).metadata.uid,
        name: 'db',
      };
      const journal = { ...newJournal({ clusterPath, holder }, 'olga'), purpose: 'manual', phase: 'Succeeded' };
      await new ClaimRecords(kube).recordDestroyed(clusterPath);
      journal.file = await (await snapshots.archive()).write(fileKey(journal), Readable.from([headerLine(journal)]));
      await snapshots.add(journal);
      await expect.poll(async () => (await recordOf({ kube }, journal.id)).destroyedAt).toBeDefined();
      return recordOf({ kube }, journal.id);
    }
    const recordOf = ({ kube }, id) => new Records(kube, SNAPSHOT_FORMAT).read(id);
    const pathOf = (id, namespace = 'shop') => `/namespaces/${namespace}/snapshots/${id}`;
    const storedIn = async ({ admin }, { id }) => (await admin.get(`/stored-snapshots?q=${id}`)).body.items;
    const isWhole = async (app, { id }) => {
      const journal = await recordOf(app, id);
      const bytes = await buffer((await app.snapshots.store()).get(fileKey(journal)));
      return createHash('sha256').update(bytes).digest('hex') === journal.file.sha256;
    };

    beforeAll(async () => {
      clusters.push(...(await Promise.all([borrowCluster(installAll), borrowCluster(installAll)])));
      for (const { admin } of clusters) {
        await addTenant(admin, 'shop', { olga: 'owner' });
        await addTenant(admin, 'bank', { bob: 'owner', vera: 'viewer' });
      }
      [old, recovered] = await Promise.all(clusters.map((cluster) => start(cluster, 'versioned/shared')));
    });
    afterAll(() => Promise.all(clusters.map((cluster) => cluster.stop())));

    test('one adopts what the other wrote, as its plan says, and neither deletion reaches the other', async () => {
      const [first, second] = [await leaveSnapshot(old, 'shop-db'), await leaveSnapshot(old, 'shop-db')];
      await expect
        .poll(() => storedIn(recovered, second))
        .toMatchObject([{ namespace: 'shop', controlPlane: 'db', isProven: true }]);
      expect(await storedIn(old, second)).toEqual([]);

      const adopt = ({ id }, namespace, query = '') =>
        recovered.admin.post(`/stored-snapshots/${id}/adopt${query}`, { namespace });
      const { plan } = (await adopt(first, 'bank', '?dryRun=true')).body;
      expect(plan.effects.map(({ type, who }) => who?.name ?? type)).toEqual(['bank', 'bob', 'kept']);
      expect(refusal(await adopt(first, 'shop', `?confirm=${plan.confirmation}`))[1]).toBe('PlanChanged');
      expect(refusal(await adopt(first, 'nowhere'))).toEqual([404, 'NotFound', 'namespace']);
      expect((await adopt(first, 'bank', `?confirm=${plan.confirmation}`)).status).toBe(200);
      expect([(await adopt(first, 'bank')).status, (await adopt(first, 'shop')).status]).toEqual([200, 409]);
      expect((await adopt(second, 'shop')).status).toBe(200);

      await expect.poll(async () => (await recovered.as('bob').get(pathOf(first.id, 'bank'))).status).toBe(200);
      for (const path of [pathOf(first.id, 'bank'), '/activity', '/deleted-control-planes'])
        expect((await recovered.as('bob').get(path)).text).not.toMatch(/shop|olga/);
      expect((await recovered.as('olga').get(pathOf(first.id))).status).toBe(404);

      expect((await old.admin.delete(pathOf(first.id))).status).toBe(200);
      expect((await recovered.admin.delete(pathOf(second.id))).body.plan.effects[0].note).toContain('It is a copy');
      expect([await isWhole(recovered, first), await isWhole(old, second)]).toEqual([true, true]);
    });

    test('a record from a backup of the other gets a file of its own, and one from 8f244f6 gets a description', async () => {
      const journal = await leaveSnapshot(old, 'restored');
      await new ClaimRecords(recovered.kube).recordDestroyed('restored');
      await new Records(recovered.kube, SNAPSHOT_FORMAT).create(journal.id, journal);
      await expect.poll(async () => (await recordOf(recovered, journal.id)).storedAs).toBeDefined();
      await recovered.snapshots.remove(await recordOf(recovered, journal.id));
      expect(await isWhole(old, journal)).toBe(true);

      const released = {
        ...newJournal({ ...journal, clusterPath: 'released' }, 'olga'),
        purpose: 'manual',
        phase: 'Succeeded',
      };
      released.file = await (
        await old.snapshots.archive()
      ).write(fileKey(released), Readable.from([headerLine(released)]));
      expect(await storedIn(recovered, released)).toMatchObject([{ isProven: false }]);
      await new Records(old.kube, SNAPSHOT_FORMAT).create(released.id, released);
      await expect.poll(() => storedIn(recovered, released)).toMatchObject([{ isProven: true, namespace: 'shop' }]);
    });

    test('a file that Object Lock holds is reported in the reply and on Status, and is erased once it is free', async () => {
      const journal = await leaveSnapshot(old, 'held');
      const Key = `shared/${fileKey(journal)}`;
      const [VersionId] = (await versionsIn('versioned', Key)).ids;
      const hold = (Status) =>
        s3.client.send(new PutObjectLegalHoldCommand({ Bucket: 'versioned', Key, VersionId, LegalHold: { Status } }));
      const check = async () => (await old.admin.get('/status')).body.items.find(({ id }) => id === 'snapshot-erasure');
      await hold('ON');
      expect((await old.admin.delete(pathOf(journal.id))).body.remains).toContain('Object Lock');
      expect(await check()).toMatchObject({ level: 'warning', details: [fileKey(journal)] });

      await hold('OFF');
      await old.snapshots.unerased.retry(await old.snapshots.store(), old.manager.signal);
      expect([await check(), (await versionsIn('versioned', Key)).files]).toEqual([undefined, []]);
    });

    test('without the right to list, snapshots are still written, described and deleted', async () => {
      await old.stop();
      const store = await storeAt('plain/limited');
      expect(await keysIn(store)).toEqual([]);
      useEnv(s3.withoutListing);
      const limited = await start(clusters[0], 'plain/limited');
      const journal = await leaveSnapshot(limited, 'unlisted');
      const own = async () => (await keysIn(store)).filter((key) => key.includes('unlisted'));
      await expect.poll(own).toHaveLength(2);
      expect((await limited.admin.get('/stored-snapshots')).body.error.message).toContain('s3:ListBucket');
      const { status, body } = await limited.admin.delete(pathOf(journal.id));
      expect([status, body.remains]).toEqual([200, undefined]);
      await expect.poll(own).toEqual([]);
    });
  });
});
