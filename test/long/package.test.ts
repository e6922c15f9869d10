import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { apiAs, cp } from '../support/api';
import { follow, removeDirectory, scratchDirectory } from '../support/cli';
import { binaries } from '../support/kube';

/* The tarball, installed outside the checkout and run by a user who cannot write there. */

const ROOT = join(import.meta.dirname, '../..');
const NOBODY = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : undefined;
const directory = scratchDirectory();
const running = [];

const npm = (cwd, ...args) => promisify(execFile)('npm', args, { cwd });

afterAll(async () => {
  for (const cli of running.reverse()) await cli.stop();
  removeDirectory(directory);
});

test('sandbox and serve run from the tarball', async () => {
  const [prefix, home, programs] = ['prefix', 'home', 'programs'].map((name) => join(directory, name));
  await npm(ROOT, 'pack', '--ignore-scripts', '--pack-destination', directory);
  const tarball = join(directory, readdirSync(directory)[0]);
  await npm(
    directory,
    'install',
    '--global',
    '--prefix',
    prefix,
    '--prefer-offline',
    '--no-audit',
    '--no-fund',
    tarball,
  );
  const licences = join(prefix, 'lib/node_modules/planedeck/dist/THIRD-PARTY-LICENSES.txt');
  expect(readFileSync(licences, 'utf8')).toMatch(/^hono \d/m);

  // The cache that holds them may be in a home folder that the other user cannot enter.
  const { etcd, apiServer } = await binaries();
  for (const file of [etcd, apiServer]) cpSync(file, join(programs, basename(file)), { dereference: true });
  mkdirSync(home);
  chmodSync(directory, 0o755);
  if (NOBODY) chownSync(home, NOBODY.uid, NOBODY.gid);
  const env = { HOME: home, PATH: '/usr/bin:/bin', KUBEBUILDER_ASSETS: programs };
  const start = async (...args) => {
    const command = [join(prefix, 'bin/planedeck'), ...args, '--port=0', '-o', 'json'];
    const cli = follow(spawn(process.execPath, command, { ...NOBODY, cwd: home, env }));
    running.push(cli);
    await cli.printed(/^\}$/m);
    return JSON.parse(cli.stdout).url;
  };

  const sandbox = await start('sandbox', '--scenario=empty');
  const { kubeconfig, tokens } = JSON.parse(
    readFileSync(join(home, '.local/share/planedeck/empty/sandbox.json'), 'utf8'),
  );
  const served = await start('serve', '--kubeconfig', kubeconfig, '--read-only');
  const headers = { Authorization: `Bearer ${tokens['platform-admin']}` };
  for (const url of [sandbox, served]) {
    const api = apiAs(url, tokens['platform-admin']);
    expect((await api.get(cp('default'))).body.total).toBe(0);
    expect((await api.get('/openapi.json')).body.openapi).toBe('3.1.0');
    const client = await fetch(`${url}/cli/planedeck.tgz`, { redirect: 'manual' });
    expect(Buffer.from(await client.arrayBuffer()).equals(readFileSync(join(ROOT, 'dist/planedeck.tgz')))).toBe(true);
    const page = await (await fetch(`${url}/control-planes`, { headers })).text();
    const assets = [...new Set(page.match(/\/_next\/static\/[^"\\]+/g)), '/icon.svg'];
    expect(assets.length).toBeGreaterThan(5);
    for (const asset of assets) expect((await fetch(url + asset)).status, asset).toBe(200);
  }
  expect((await apiAs(sandbox, tokens['platform-admin']).get('/session')).body.unguarded).toBe(false);

  for (const cli of running.toReversed()) {
    cli.child.kill();
    expect([(await once(cli.child, 'close'))[0], cli.stderr.match(/error|EACCES/i)]).toEqual([0, null]);
  }
  expect(existsSync(join(prefix, 'lib/node_modules/planedeck/.next/cache'))).toBe(false);
}, 300_000);
