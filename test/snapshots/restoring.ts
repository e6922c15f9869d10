import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Decrypter } from 'age-encryption';
import { describe, expect, test } from 'vitest';
import { CONFIG_MAPS, CRDS, NAMESPACES, SECRETS } from '@/lib/kube/resources';
import { describeItem } from '@/lib/snapshots/item';
import { STATE_NAMESPACE } from '@/lib/state';
import { findHelm } from '../support/chart';
import { addCrd } from '../support/inside';
import { BIG, everything, fill, isGated, PASSWORD, release, run, TOKEN_SECRET, without } from './workload';
import { admin, cli, platform, prod, restore, snapshot, snapshotsIn, store } from './world';

/** The first snapshot of prod, and what kubectl saw of it then. */
export let first, original;

const listed = ({ changes }) => changes.map((change) => `${change.action} ${describeItem(change)}`).sort();
const settings = { namespace: 'shop', name: 'settings' };
const ungate = async () => {
  await run(prod, 'delete validatingwebhookconfiguration gatekeeper');
  await expect
    .poll(() => prod.client.patch(CONFIG_MAPS, settings, {}, { dryRun: true }).then(Boolean, () => false))
    .toBe(true);
};

describe.skipIf(!(await findHelm()))('restoring (needs helm)', () => {
  test('a snapshot is one moment, says what it leaves out, and is a file that age and gzip open', async () => {
    await fill(prod);
    original = without(await everything(prod), /long-lived/);
    first = await snapshot(prod);
    expect(first).toMatchObject({
      controlPlane: 'prod',
      phase: 'Succeeded',
      complete: true,
      oneMoment: true,
      skipped: [],
    });
    expect(first.leftOut.flatMap(({ examples }) => examples)).toEqual(
      expect.arrayContaining(['secrets shop/long-lived', 'serviceaccounts kplane-system/controlplane-admin']),
    );

    const file = readFileSync(join(store, prod.clusterPath, `${first.id}.jsonl.gz.age`));
    const decrypter = new Decrypter();
    decrypter.addIdentity(
      atob((await platform.kube.get(SECRETS, { namespace: STATE_NAMESPACE, name: 'snapshot-key' })).data.key).trim(),
    );
    const lines = gunzipSync(await decrypter.decrypt(file))
      .toString()
      .trim()
      .split('\n');
    expect([JSON.parse(lines[0]), JSON.parse(lines.at(-1))]).toMatchObject([
      { format: 'planedeck-snapshot', version: 1 },
      { end: { objects: first.objects } },
    ]);
    expect(lines.filter((line) => JSON.parse(line).metadata)).toHaveLength(first.objects);
    expect(lines.join()).toContain(`"serial":${BIG}`);
    expect((await restore(prod, first, { dryRun: true, prune: true })).counts).toEqual({
      create: 0,
      change: 0,
      remove: 0,
      unchanged: first.objects,
    });
  });

  test('after a wipe, kubectl finds no difference, although the failing webhook was left standing', async () => {
    await run(
      prod,
      '-n shop delete deployments,services,configmaps,secrets,jobs,pods,serviceaccounts --all --wait=false',
    );
    await run(prod, 'delete crd/widgets.shop.example.com clusterrolebinding/robot');
    await run(prod, 'delete namespace shop --wait=false');

    const preview = await restore(prod, first, { dryRun: true });
    expect(listed(preview)).toEqual(
      expect.arrayContaining([
        'create namespaces shop',
        'create widgets.shop.example.com shop/gear',
        'create secrets shop/database',
      ]),
    );
    expect(await prod.client.get(CONFIG_MAPS, settings)).toBeUndefined();

    const restored = await restore(prod, first);
    expect(restored).toMatchObject({
      phase: 'Succeeded',
      complete: false,
      skipped: [{ type: 'secrets', name: 'long-lived', reason: expect.stringContaining('Create it again') }],
      notes: [expect.stringContaining('gate.shop.example.com did not answer')],
    });
    await expect.poll(() => everything(prod), { interval: 1000 }).toEqual(original);
    await isGated(prod);
    for (const text of [
      JSON.stringify([preview, restored]),
      (await admin.get(snapshotsIn('team-a'))).text,
      platform.planedeck.stderr,
    ])
      for (const secret of [PASSWORD, btoa(PASSWORD)]) expect(text).not.toContain(secret);
  });

  test('Helm upgrades the restored release, and a restore of chosen objects touches no others', async () => {
    await ungate();
    await run(prod, 'create -f -', TOKEN_SECRET);
    expect(await release(prod, '--set=colour=red')).toMatchObject({ ok: true });
    await prod.client.delete(SECRETS, { namespace: 'shop', name: 'database' });

    const chosen = await restore(prod, first, { objects: [{ type: 'ConfigMap', ...settings }] });
    expect(listed(chosen)).toEqual(['change configmaps shop/settings']);
    expect((await prod.client.get(CONFIG_MAPS, settings)).data).toEqual({ colour: 'blue' });
    expect(listed(await restore(prod, first, { namespaces: ['shop'] }))).toEqual([
      'change secrets shop/sh.helm.release.v1.web.v1',
      'create secrets shop/database',
    ]);
    expect(await restore(prod, first, { namespaces: ['shpo'] })).toMatchObject({
      phase: 'Failed',
      error: 'The snapshot does not hold the namespace shpo. Nothing was changed.',
    });
  });

  test('only prune removes what is newer, and the snapshot taken first undoes it all', async () => {
    await prod.client.create(NAMESPACES, { metadata: { name: 'newer' } });
    await prod.client.create(CONFIG_MAPS, { metadata: { namespace: 'newer', name: 'note' } });
    await addCrd(prod.client, 'Gadget', 'newer.example.com');
    const before = await everything(prod);
    expect((await restore(prod, first, { dryRun: true })).counts.remove).toBe(0);
    const preview = await cli(`restore prod ${first.id} --prune --dry-run`);
    expect(preview.stdout).toMatch(/remove +configmaps newer\/note/);

    const pruned = await cli(`restore prod ${first.id} --prune`);
    expect(pruned.code, pruned.stderr).toBe(0);
    expect(await prod.client.get(CRDS, { name: 'gadgets.newer.example.com' })).toBeUndefined();
    expect(without(await everything(prod), /long-lived/)).toEqual(original);
    const [, advice] = /To undo it: planedeck (.*)/.exec(pruned.stdout);
    expect((await cli(advice)).code).toBe(0);
    await expect.poll(() => everything(prod), { interval: 1000 }).toEqual(before);
  });

  test('undoing a restore of one object leaves what was made elsewhere since', async () => {
    await prod.client.patch(CONFIG_MAPS, settings, { data: { colour: 'red' } });
    const partial = await cli(`restore prod ${first.id} --only configmaps/shop/settings`);
    const later = { namespace: 'shop', name: 'made-later' };
    await prod.client.create(CONFIG_MAPS, { metadata: later });
    const [, advice] = /To undo it: planedeck (.*)/.exec(partial.stdout);
    expect((await cli(advice)).code).toBe(0);
    expect((await prod.client.get(CONFIG_MAPS, settings)).data).toEqual({ colour: 'red' });
    expect(await prod.client.get(CONFIG_MAPS, later)).toBeDefined();
  });

  test('what is refused or cannot be read is listed, and the result is not called complete', async () => {
    await prod.client.patch(CONFIG_MAPS, settings, { immutable: true, data: { colour: 'green' } });
    const refused = await cli(`restore prod ${first.id} --only configmaps/shop/settings`);
    expect(refused).toMatchObject({
      code: 5,
      stderr: expect.stringContaining('Skipped configmaps shop/settings: Delete it, and restore again.'),
    });
    await prod.client.delete(CONFIG_MAPS, settings);
    expect((await cli(`restore prod ${first.id} --only configmaps/shop/settings`)).code).toBe(0);

    const service = { namespace: 'shop', name: 'absent' };
    const spec = {
      group: 'metrics.example.com',
      version: 'v1',
      service,
      insecureSkipTLSVerify: true,
      groupPriorityMinimum: 1,
      versionPriority: 1,
    };
    await run(
      prod,
      'create -f -',
      JSON.stringify({
        apiVersion: 'apiregistration.k8s.io/v1',
        kind: 'APIService',
        metadata: { name: 'v1.metrics.example.com' },
        spec,
      }),
    );
    await run(prod, 'wait --for=condition=Available=false apiservice/v1.metrics.example.com');
    expect(await snapshot(prod)).toMatchObject({
      phase: 'Succeeded',
      complete: false,
      skipped: [{ type: 'metrics.example.com/v1' }],
    });
    expect(await cli('create copy --from prod')).toMatchObject({
      code: 5,
      stderr: expect.stringContaining('Nothing was created'),
    });
    await run(prod, 'delete apiservice/v1.metrics.example.com');
  });
});
