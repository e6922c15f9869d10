import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { commandsByName } from '@/scripts/manual/cli-reference';
import { cp } from '../support/api';
import { removeDirectory, runCli, scratchDirectory, spawnCli } from '../support/cli';
import { kubectl } from '../support/kube';
import { admin, editor, sandbox, userOf } from './world';

/* Walks through every command with -o json, in the life of one tenant. Each test goes on from the one before. */

describe('every command', () => {
  const home = scratchDirectory();
  afterAll(() => removeDirectory(home));
  const env = () => ({
    XDG_CONFIG_HOME: home,
    KUBECONFIG: join(home, 'kubeconfig'),
    PLANEDECK_SERVER: sandbox.url,
    PLANEDECK_TOKEN: sandbox.tokens['platform-admin'],
  });
  const cli = (line: string) => runCli(line.split(' '), env());
  const unwalked = new Set(commandsByName().keys());

  /** All that the command prints on standard output must be one JSON document. */
  async function json(line: string, codes = [0]) {
    for (const name of unwalked) if (`planedeck ${line} `.startsWith(`${name} `)) unwalked.delete(name);
    const { code, stdout, stderr } = await cli(`${line} -o json`);
    expect(codes, `${line}\n${stderr}`).toContain(code);
    return JSON.parse(stdout);
  }

  async function expectRefusals(...cases: [line: string, code: number, words: string][]) {
    for (const [line, code, words] of cases)
      expect({ line, ...(await cli(line)) }).toEqual({
        line,
        code,
        stdout: '',
        stderr: expect.stringContaining(words),
      });
  }

  test('for tenants and members', async () => {
    expect(await json(`login ${sandbox.url}`)).toMatchObject({ server: sandbox.url });
    expect((await json('servers')).items).toMatchObject([{ server: sandbox.url, current: true }]);
    expect(await json(`use ${sandbox.url}`)).toMatchObject({ server: sandbox.url });
    expect(await json(`whoami --token ${editor.token}`)).toMatchObject({
      user: userOf('editor'),
      platformAdmin: false,
      namespaces: { items: ['team-a'] },
    });
    expect((await json('create-tenant walk --owner ada --dry-run')).plan.effects).toMatchObject([
      { who: { name: 'ada' } },
    ]);
    expect((await admin.get('/tenants/walk')).status).toBe(404);
    expect(await json('create-tenant walk --owner ada --quota 5')).toMatchObject({ name: 'walk', quota: 5 });
    expect(await json('create-tenant walk-on --parent walk --quota 1')).toMatchObject({ parent: 'walk' });
    expect(await json('edit-tenant walk --quota 4 --display-name A\u001b[2Jb --allowed-classes starter')).toMatchObject(
      {
        quota: 4,
        allowedClasses: { own: ['starter'] },
      },
    );
    expect((await cli('tenants')).stdout).toMatch(/^walk +organisation +0 +4 +A \[2Jb\nwalk-on +project +walk /m);
    expect(await json('tenants walk-on')).toMatchObject({ ancestors: ['walk'] });

    const added = await cli('add-member walk people/editor --kind ServiceAccount --role reader');
    expect(added).toMatchObject({ code: 0, stderr: expect.stringMatching(/^- .*editor.* the role reader/m) });
    expect(await json('add-member walk devs --kind Group --role viewer')).toMatchObject({
      kind: 'Group',
      role: 'viewer',
    });
    await json('remove-member walk people/editor --kind ServiceAccount');
    await expectRefusals(
      ['remove-member walk ada', 5, '--force'],
      ['add-member walk editor --kind ServiceAccount --role reader', 2, 'NAMESPACE/NAME'],
      ['edit-tenant walk', 2, 'Say what to change'],
      ['edit-tenant walk-on --quota 9 --contact nobody', 3, 'walk'],
      ['delete-tenant walk', 5, 'still has 1 project'],
      [`add-member team-b ada --role owner --token ${editor.token}`, 3, 'permission'],
      [`members taem-a --token ${editor.token}`, 3, 'Check that "taem-a" is the right tenant'],
      ['tenant list', 2, 'lists the commands'],
      ['get walk/', 2, 'neither NAME nor NAMESPACE/NAME'],
      ['schedule walk/dev --every 1m', 2, 'at least 5m'],
    );
    expect((await admin.get('/tenants/walk-on')).body.contact).toBeUndefined();
    expect((await json('members walk')).items.map(({ name }) => name).sort()).toEqual(['ada', 'devs']);

    const claims = { project_id: '7', ref: 'a,b', ref_type: 'branch' };
    await json('add-pipeline walk/ci --role viewer --claim project_id=7,ref=a,b --claim ref_type=branch');
    expect((await json('pipelines walk')).items).toMatchObject([{ issuer: 'https://ci.test', claims }]);
    expect((await cli('members walk')).stdout).toMatch(/^ServiceAccount .* viewer +as the pipeline walk\/ci$/m);
    await json('remove-pipeline walk/ci');
    await expectRefusals(
      ['add-pipeline walk/ci --role viewer --claim ref=main', 2, 'would let in any repository'],
      ['add-pipeline ci --role viewer', 2, 'TENANT/NAME'],
      ['remove-pipeline walk/ci', 4, 'has no pipeline ci'],
    );
  });

  test('says when a variable is in the way', async () => {
    const stderrOf = async (line: string, more: object) =>
      (await runCli(line.split(' '), { ...env(), ...more })).stderr;
    const elsewhere = { XDG_CONFIG_HOME: join(home, 'other'), PLANEDECK_SERVER: 'http://127.0.0.1:1' };
    expect(
      await Promise.all([
        stderrOf(`login ${sandbox.url} --token ${editor.token}`, elsewhere),
        stderrOf('list', { PLANEDECK_TOKEN: 'stale' }),
        stderrOf('get walk/dev', { PLANEDECK_NAMESPACE: 'team-a' }),
      ]),
    ).toEqual([
      expect.stringMatching(/unset PLANEDECK_SERVER[^]*unset PLANEDECK_TOKEN/),
      expect.stringContaining('It is from PLANEDECK_TOKEN'),
      expect.stringContaining('PLANEDECK_NAMESPACE, so add -n walk'),
    ]);
  });

  test('for control planes and their tokens', async () => {
    const create = 'create walk/dev --class starter --no-controllers -l team=walk,tier=a';
    expect(await json(`${create} --expires-in 1d --wait`)).toMatchObject({ labels: { team: 'walk', tier: 'a' } });
    expect((await json('list -l team=walk -l tier')).items).toMatchObject([{ name: 'dev' }]);
    expect((await json('list -l team=walk -l !tier')).items).toEqual([]);
    expect((await cli('get walk/dev')).stdout).toMatch(/^Status: +ready[^]*^Labels: +team=walk,tier=a$/m);
    expect(await json('get dev')).toMatchObject({ namespace: 'walk', ready: true });
    await json('controllers walk/dev');
    await json('extend walk/dev 2d');
    await json('kubeconfig walk/dev');
    expect(await json('credential dev -n walk --level view')).toMatchObject({ kind: 'ExecCredential' });

    const { stdout: kubeconfig } = await cli('create-token walk/dev robot');
    expect(await kubectl(kubeconfig, ['auth', 'can-i', 'delete', 'pods'])).toEqual({ ok: false, output: 'no\n' });
    expect(await json('create-token walk/dev deploy --level admin --expires-in 1h')).toMatchObject({ level: 'admin' });
    expect(await json('revoke-token walk/dev robot')).toMatchObject({ name: 'robot' });
    expect((await json('tokens walk/dev')).items.flatMap(({ name }) => name ?? [])).toEqual(['deploy']);
    await expectRefusals(
      [`${create} -l more=1`, 5, 'is not labelled more=1'],
      [`${create} -l tier=b`, 2, 'a second value'],
      ['create walk/x -l team', 2, 'KEY=VALUE'],
      ['list -l a=b=c', 2, 'not a label selector'],
      ['revoke-token walk/dev robot', 4, 'no token robot'],
      [`get walk/dev --token ${editor.token}`, 3, 'permission'],
    );
  });

  test('for snapshots, jobs and add-ons', async () => {
    await json(`download-key ${home}/key`);
    const { id } = await json('snapshot walk/dev');
    expect((await json('snapshots walk/dev')).items).toMatchObject([{ id }]);
    await json(`restore walk/dev ${id} --dry-run`);
    await json(`download-snapshot ${id} ${home}/file.gz -n walk`);
    const upload = await json(`upload-snapshot ${home}/file.gz -n walk`);
    await json('uploads -n walk');
    await json(`delete-upload ${upload.id} -n walk`);
    await json('snapshot-limit walk');
    await json('stored-snapshots');
    await json('jobs');
    expect(await json(`trace ${sandbox.url.replace('http:', 'https:')}/k8s/walk/dev/api`)).toMatchObject({
      verdict: 'ok',
      probed: true,
      controlPlanes: [{ namespace: 'walk', name: 'dev' }],
    });
    await json(`delete-snapshot walk/dev ${id}`);
    await json('schedule walk/dev');

    mkdirSync(join(home, 'addon'));
    const manifest = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'default', name: 'walk' } };
    writeFileSync(join(home, 'addon/a.json'), JSON.stringify(manifest));
    await json(`apply-addon walk -f ${home}/addon -l nobody=yes`);
    await json('addons');
    await json('delete-addon walk');
  });

  test('api makes any call, and shows its plan first', async () => {
    expect((await json('api')).items).toContainEqual(expect.objectContaining({ method: 'GET', path: '/findings' }));
    expect(await json('api PATCH /tenants/walk --data {"quota":6}')).toMatchObject({ quota: 6 });
    expect((await cli('api GET /control-planes.csv?namespace=walk')).stdout).toMatch(/\n.*walk.*dev/);
    expect(await json('api GET /organisations.yaml')).toMatchObject({ text: expect.stringContaining('walk-on') });
    expect(await json('api GET /tenants/absent', [4])).toMatchObject({ error: { code: 'NotFound' } });
    for (const [line, code, words] of [
      ['api get /findings?sevrity=critical', 0, 'does not take sevrity'],
      ['api GET /tenant', 4, 'lists the calls'],
      ['api PATCH /tenants/walk', 2, 'pass --data'],
      ['api /tenants', 2, 'before the path'],
    ] as const)
      expect({ line, ...(await cli(line)) }).toMatchObject({ line, code, stderr: expect.stringContaining(words) });

    const piped = spawnCli('api POST /tenants/walk/members --data @-'.split(' '), env());
    piped.child.stdin.end('{"kind": "User", "name": "bo", "role": "viewer"}');
    expect([await piped.exited, piped.stderr]).toEqual([0, expect.stringMatching(/^- .*bo.* the role viewer/)]);
    await expectRefusals(
      [`api PATCH ${cp('walk', 'dev')} --data {"deletionPolicy":"Destroy"}`, 2, 'pass --yes'],
      [`api GET ${sandbox.url}/api/v1/session`, 2, 'Give a path'],
      ['api PUT /session', 2, 'takes only GET, DELETE'],
      ['api DELETE /tenants/walk-on --data {"dryRun":true}', 2, 'takes no body'],
      [`api POST /imports --data @${home}/absent`, 2, 'Cannot read'],
    );
    expect((await admin.get(cp('walk', 'dev'))).body.deletionPolicy.policy).toBe('Retain');
    expect((await json('completion bash')).script).toContain('planedeck migrate plan:flags');
  });

  test('for a cluster', async () => {
    const onCluster = (line: string, codes?: number[]) => json(`${line} --kubeconfig ${sandbox.kubeconfig}`, codes);
    const { id } = await json(`api POST ${cp('walk', 'dev')}/move --data {"namespace":"walk-on"}`);
    await expect.poll(async () => (await admin.get(`/migrations/${id}`)).body.phase).toBe('Succeeded');
    await onCluster(`migrate backup ${home}/backup.json --id ${id}`);
    expect(await onCluster(`migrate rollback --id ${id} --yes`)).toMatchObject({ phase: 'RolledBack' });
    expect((await onCluster('migrate plan --default-namespace default', [1])).blockers).not.toEqual([]);
    expect(await onCluster('install --crds-only')).toMatchObject({ messages: expect.any(Array) });
    expect(await onCluster('relink')).toMatchObject({ items: [] });
    await onCluster('audit', [0, 1]);
    await onCluster('doctor', [0, 1]);
  });

  test('for freezing, deleting and bringing back', async () => {
    await json('freeze walk/dev --reason test');
    await json('freeze walk/dev --lift');
    await json('protect walk/dev --lift');
    await expectRefusals(['bring-back walk/dev', 4, 'no such deletion']);
    await json('delete walk/dev --wait');
    await expect.poll(async () => (await json('deleted -n walk')).items).toMatchObject([{ data: 'retained' }]);
    expect(await json('bring-back walk/dev')).toMatchObject({ labels: { team: 'walk' } });
    await json('delete-tenant walk-on');
    expect((await admin.get('/tenants/walk-on')).status).toBe(404);
    expect(await json('logout')).toEqual({ servers: [sandbox.url], stillSignedIn: [] });
  });

  test('that needs more than this sandbox has takes the flag too, and keeps its words out of the output', async () => {
    const cluster = `--kubeconfig ${sandbox.kubeconfig}`;
    const refused = {
      'adopt-snapshot': ['absent -n walk', 'absent'],
      'resume-addon': ['absent', 'absent'],
      cancel: ['absent', 'absent'],
      'migrate run': [cluster, 'Cluster: '],
      'migrate abandon': [cluster, 'Cluster: '],
      recover: [`${cluster} --snapshot-store ${home}/empty`, 'Cluster: '],
      serve: [`${cluster} --port ${new URL(sandbox.url).port}`, '--port'],
      sandbox: [`--data-dir ${home}/unused --port ${new URL(sandbox.url).port}`, '--port'],
    };
    expect([...unwalked].sort()).toEqual(
      Object.keys(refused)
        .map((name) => `planedeck ${name}`)
        .sort(),
    );
    for (const [name, [rest, words]] of Object.entries(refused))
      expect({ name, ...(await cli(`${name} ${rest} -o json`)) }).toMatchObject({
        name,
        stdout: '',
        stderr: expect.stringContaining(words),
      });
  });
});
