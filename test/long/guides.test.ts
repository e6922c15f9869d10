import { spawn, spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { NAMESPACES, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { blocksOf } from '@/scripts/manual/markdown';
import { resolveBinaries } from '@/server/sandbox/binaries';
import { cp } from '../support/api';
import { startCiIssuer } from '../support/ci-issuer';
import { follow, removeDirectory, scratchDirectory } from '../support/cli';
import { clientFor, kubectl } from '../support/kube';
import { startSandbox } from '../support/sandbox';

/*
 * Runs every `sh` block of docs/guides as it stands, in order, against one demo sandbox, as the user that the guide
 * names. A block that cannot run there is fenced as `bash`: `helm upgrade` and `kubectl exec`, which need pods, and the
 * change of scope, which needs cluster-scoped CRDs and has migration-sandbox.test.ts. scripts/manual/manual.test.ts checks
 * the flags of those. kubectl does what Velero and Argo CD would, and test/argo has the real Argo CD. Later guides
 * use what earlier ones left, so run the file whole.
 */

const ROOT = join(import.meta.dirname, '../..');
const read = (path) => readFileSync(join(ROOT, 'docs', path), 'utf8');
const runnable = (page) => blocksOf(page).filter(({ language }) => language === 'sh');
const hasTools = ['bash', 'jq'].every((tool) => !spawnSync(tool, ['--version']).error);

const followed = [];
let home, path, sandbox, admin, issuer;

/** Each block gets a new bash, which has the variables of the guide's earlier blocks. */
function shellIn(directory, user) {
  const setUp = runnable(read('getting-started.md')).map(({ code }) => code.replace('platform-admin', user));
  const saved = join(directory, 'variables');
  mkdirSync(directory);
  writeFileSync(saved, '');
  const env = { HOME: home, PATH: path, KUBECONFIG: join(directory, 'kubeconfig'), XDG_CONFIG_HOME: directory };
  return async (code, status = 0) => {
    const before = ['set -aeuo pipefail', ...setUp, `. '${saved}'`];
    const script = [...before, code, `export -p > '${saved}'`].join('\n');
    const shell = follow(spawn('bash', ['-c', script], { cwd: directory, env }));
    shell.child.stdin.end();
    expect(await shell.exited, `${code}\n${shell.stdout}${shell.stderr}`).toBe(status);
    return shell.stdout;
  };
}

const WORKFLOW = blocksOf(read('guides/pull-requests.md')).find(({ language }) => language === 'yaml').code;

/**
 * Runs a workflow's steps as GitHub would for a pull request, on a runner that has neither planedeck nor a token of
 * Planedeck's. It resolves to a shell on that runner.
 */
async function jobOf(workflow: string, { action, number, sha }, claims) {
  const filled = workflow
    .replaceAll('https://planedeck.example.com', sandbox.url)
    .replaceAll('${{ github.event.number }}', number)
    .replaceAll('${{ github.event.pull_request.head.sha }}', sha);
  const { env, jobs, on, permissions } = parse(filled);
  expect([on.pull_request.types.includes(action), permissions['id-token']]).toEqual([true, 'write']);
  const runner = join(home, `runner-${claims.run_id}`);
  mkdirSync(join(runner, 'bin'), { recursive: true });
  symlinkSync(join(home, 'bin', 'kubectl'), join(runner, 'bin', 'kubectl'));
  const variables = {
    HOME: runner,
    PATH: [join(runner, 'bin'), dirname(process.execPath), process.env.PATH].join(delimiter),
    npm_config_prefix: runner,
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
    ...issuer.jobVariables(claims),
    ...env,
  };
  async function run(code: string) {
    const shell = follow(spawn('bash', ['-e', '-c', code], { cwd: runner, env: variables }));
    shell.child.stdin.end();
    if ((await shell.exited) !== 0) throw new Error(`${code}\n${shell.stdout}${shell.stderr}`);
    return shell.stdout;
  }
  for (const step of jobs.preview.steps) {
    const [, comparison, wanted] = step.if ? /^github\.event\.action ([!=])= '(\w+)'$/.exec(step.if) : [];
    if (!step.if || (action === wanted) === (comparison === '=')) await run(step.run);
  }
  return run;
}

/** `step` runs the guide's next block, which must be under that heading. None may be left at the end. */
function guide(name, walk) {
  followed.push(`${name}.md`);
  test(name, async () => {
    const page = read(`guides/${name}.md`);
    const blocks = runnable(page);
    const [, user = 'platform-admin'] = /set-up-a-shell\)\s+as\s+`([\w-]+)`/.exec(page) ?? [];
    const shell = shellIn(join(home, name), user);
    const step = (heading, status = 0) => {
      expect(blocks[0]?.heading).toBe(heading);
      return shell(blocks.shift().code, status);
    };
    await walk(step, shell);
    expect(blocks).toEqual([]);
  });
}

const get = async (url) => (await admin.get(url)).body;
const untilReady = (namespace, name) => expect.poll(() => get(cp(namespace, name))).toMatchObject({ status: 'ready' });

describe.skipIf(!hasTools)('the guides (need bash and jq)', () => {
  beforeAll(async () => {
    home = scratchDirectory();
    const bin = join(home, 'bin');
    mkdirSync(bin);
    writeFileSync(join(bin, 'planedeck'), `#!/bin/sh\nexec node '${join(ROOT, 'dist/planedeck.js')}' "$@"\n`, {
      mode: 0o755,
    });
    symlinkSync((await resolveBinaries({ say: console.log })).kubectl, join(bin, 'kubectl'));
    path = [bin, dirname(process.execPath), process.env.PATH].join(delimiter);
    issuer = await startCiIssuer();
    const args = ['--pipeline-issuer', issuer.url];
    sandbox = await startSandbox('demo', { directory: join(home, '.local/share/planedeck/demo'), args });
    admin = sandbox.as('platform-admin');
  });
  afterAll(async () => {
    issuer?.stop();
    await sandbox?.stop();
    removeDirectory(home);
  });

  guide('onboarding', async (step) => {
    expect(await step('Add teams')).toContain('It makes 2 namespaces');
    expect(await get('/tenants/maps-tiles')).toMatchObject({ parent: 'maps', quota: 4 });
    const members = async () => (await get('/tenants/maps-tiles/members')).items.map(({ name }) => name).sort();
    expect(await step('Add a person')).toContain('has the role editor in maps');
    await expect.poll(members).toEqual(['ada@example.com', 'bo@example.com', 'tiles']);
    expect(await step('Remove a person')).toContain('"planedeck-editor"');
    await expect.poll(members).toEqual(['ada@example.com', 'tiles']);
    await step('Remove a team');
    await expect.poll(async () => (await get('/tenants?q=maps')).items).toEqual([]);
  });

  guide('kubectl', async (step, shell) => {
    await untilReady('acme-payments', 'dev');
    expect(await step('Sign in')).toMatch(/as payments-editor[^]*User: +payments-editor[^]*acme-payments +dev +ready/);
    await step('Connect');
    expect(await step('Look without touching')).toContain('greeting: hi');
    expect(await shell('kubectl auth can-i delete configmaps', 1)).toBe('no\n');
    await step('Sign out');
    expect((await get(`${cp('acme-payments', 'dev')}/access`)).items).toEqual([]);
  });

  guide('pull-requests', async (step) => {
    const path = cp('acme-payments', 'pr-101');
    const hoursLeft = async () => Math.round((Date.parse((await get(path)).expiresAt) - Date.now()) / 3_600_000);
    const job = (action, claims) => jobOf(WORKFLOW, { action, number: 101, sha: `sha-${claims.run_id}` }, claims);
    await untilReady('acme-payments', 'dev');
    await step('Add the pipeline');
    await job('opened', { run_id: '1' });
    const inJob = await job('synchronize', { run_id: '2' });
    expect(await inJob('kubectl get configmap build hello -o jsonpath={..commit},{..greeting}')).toMatch(/^sha-2,.+/);
    expect(await hoursLeft()).toBe(2);
    const done = async () => {
      const { items } = await get('/activity?namespace=acme-payments&controlPlane=pr-101');
      return items.map(({ user, run, action }) => `${user} ${run} ${action}`).join('\n');
    };
    await expect
      .poll(done)
      .toMatch(/\.previews\.\w+ 2 .*configmaps\/build[^]*\.previews\.\w+ 1 created the control plane/);

    await step('Keep it for a review');
    expect(await hoursLeft()).toBe(48);
    await expect(job('opened', { run_id: '3', event_name: 'push' })).rejects.toThrow('lets this job in');
    await expect.poll(async () => (await get('/tenants/acme-payments/pipelines')).items[0].lastRefusal).toBeDefined();
    expect(await step('If a job is refused')).toContain('Its event_name is "push", not "pull_request".');
    await job('closed', { run_id: '4' });
    expect((await admin.get(path)).status).toBe(404);

    // What a job obtains ends with its hour, or with the pipeline. What it leaves inside is reported.
    const dev = cp('acme-payments', 'dev');
    const { expiresAt } = JSON.parse(
      await inJob('planedeck login "$PLANEDECK_SERVER" --pipeline acme-payments/previews -o json'),
    );
    const access = JSON.parse(
      await inJob(`planedeck api POST ${dev}/access --data '{"level":"admin","expiresIn":86400}'`),
    );
    expect(access.expiresAt).toBe(expiresAt);
    await clientFor(access.kubeconfig).create(SERVICE_ACCOUNTS, { metadata: { namespace: 'default', name: 'left' } });
    const lasting = async () =>
      (await admin.delete('/tenants/acme-payments/pipelines/previews?dryRun=true')).body.holdings;
    await expect.poll(lasting).toMatchObject({ credentials: [{ name: 'left' }] });
    await step('Remove the pipeline');
    await expect
      .poll(async () => (await kubectl(access.kubeconfig, ['get', 'configmaps'])).output)
      .toContain('the pipeline acme-payments/previews no longer has');
  });

  guide('recover-control-plane', async (step, shell) => {
    await step('Before you need it');
    expect(await step('Objects were deleted or changed')).toMatch(/To undo it: .* --only configmaps[^]*tea: "3"/);
    expect(await step('The control plane was deleted')).toMatch(/dev +retained[^]*was brought back. It is Ready/);
    const price = 'planedeck kubeconfig acme-payments/dev >&2; kubectl get configmap prices -o jsonpath={.data.tea}';
    expect(await shell(price)).toBe('3');
    await step('Keep it from happening again');
    await shell('planedeck delete acme-payments/dev --yes', 5);
  });

  guide('argo-cd', async (step) => {
    await step('Declare a tenant');
    await step('Declare a control plane');
    expect(await get(cp('shop-web', 'web'))).toMatchObject({
      clusterPath: expect.stringMatching(/^shop-web-web-/),
      createdBy: 'system:serviceaccount:argocd:shop',
    });
    expect(await step('Deploy into it')).toContain('namespace/storefront created');
    await expect.poll(async () => (await get('/activity?namespace=shop-web&user=token:argo-cd')).items).toHaveLength(1);
  });

  guide('add-ons', async (step) => {
    await untilReady('acme-search', 'indexer');
    expect(await step('Write it')).toContain('nothing was changed');
    expect((await admin.get('/addons/defaults')).status).toBe(404);
    expect(await step('Roll it out')).toMatch(/^defaults +Complete +1 +0 +0 .*env=staging/m);
    expect(await step('If a wave fails')).toContain('1 applied, 0 pending, 0 failed');
    expect(await step('Remove it')).toContain('removed from 1 control plane');
    const names = async () => (await get(cp('acme-search', 'indexer'))).addons.map(({ name }) => name);
    await expect.poll(names).not.toContain('defaults');
  });

  guide('migration', async (step) => {
    await untilReady('acme-search', 'indexer');
    const { clusterPath } = await get(cp('acme-search', 'indexer'));
    expect(await step('1. Check whether you need it')).toBe('Namespaced');
    expect(await step('3. Run')).toMatch(/controlplanes .* true +ControlPlane\n/);
    expect(await step('5. Correct a wrong tenant')).toMatch(/^acme +indexer /m);
    await expect.poll(() => get(cp('acme-search', 'indexer'))).toMatchObject({ clusterPath, holdsClaim: true });
  });

  guide('upgrading', async (step, shell) => {
    await step("1. Back up Planedeck's records");
    expect(await shell('cat planedeck-records.yaml')).toContain('name: tenants-acme');
    expect(await step('2. Upgrade the CRDs')).toContain('organisations.planedeck.dev is up to date');
    expect(await step('4. Check')).toMatch(/^ok .*CRDs/m);
  });

  guide('troubleshooting', async (step) => {
    const grantFindings = async () => (await get('/findings?namespace=umbrella&code=ReferenceGrantMissing')).total;
    await expect.poll(grantFindings).toBe(1);
    expect(await step('A URL does not work')).toContain('ReferenceGrant');
    await expect.poll(grantFindings).toBe(0);
    expect(await step('Tenants collide', 1)).toContain('ClusterPathShared');
    expect(await step('Planedeck itself misbehaves')).toContain('webhook');
  });

  guide('recover-management-cluster', async (step, shell) => {
    await step('Before you need it');
    expect(await shell('cat snapshot.key')).toMatch(/^AGE-SECRET-KEY-/m);
    expect(await step('Before you need it')).toContain('"savedAt"');

    // As Velero does: the same name, with a new UID.
    const name = 'restored';
    await admin.post('/tenants', { name, parent: 'globex', quota: 2 });
    const { labels, annotations } = (await sandbox.admin.get(NAMESPACES, { name })).metadata;
    await sandbox.admin.delete(NAMESPACES, { name });
    await expect.poll(() => sandbox.admin.get(NAMESPACES, { name })).toBeUndefined();
    await sandbox.admin.create(NAMESPACES, { metadata: { name, labels, annotations } });
    await expect.poll(async () => (await get('/relink')).items).toMatchObject([{ name, cause: 'replaced' }]);

    expect(await step('Relink restored namespaces')).toContain('Relinked 1 namespace');
    await expect.poll(() => get(`/tenants/${name}`)).toMatchObject({ parent: 'globex', quota: 2 });
  });
});

test('no guide needs curl or a shell function', () => {
  const pages = ['getting-started.md', ...readdirSync(join(ROOT, 'docs/guides')).map((name) => `guides/${name}`)];
  const needsMore = ({ code }) => /\bcurl |\(\) *\{|(^|\$\()api /m.test(code);
  expect(pages.filter((page) => runnable(read(page)).some(needsMore))).toEqual([]);
});

test('no guide goes unrun', () => {
  expect(followed.toSorted()).toEqual(readdirSync(join(ROOT, 'docs/guides')).sort());
});
