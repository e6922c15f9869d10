import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { removeDirectory, scratchDirectory } from '@/test/support/cli';
import { listen } from '../http/listen';
import { officialRelease, resolveBinaries } from './binaries';

/* A local server stands in for the release sites, with scripts for programs. */

const sum = (algorithm, content) => createHash(algorithm).update(content).digest('hex');
let directory, server, files, release, said;

function programs(folder, ...names) {
  mkdirSync(join(directory, folder), { recursive: true });
  for (const name of names) writeFileSync(join(directory, folder, name), `#!/bin/sh\necho ${name}\n`, { mode: 0o755 });
  return join(directory, folder);
}

const resolve = (env = {}) =>
  resolveBinaries({
    say: (line) => said.push(line),
    release,
    env: { PLANEDECK_CACHE_DIR: join(directory, 'cache'), ...env },
  });

beforeEach(async () => {
  directory = scratchDirectory();
  said = [];
  programs('controller-tools/envtest', 'etcd', 'kube-apiserver', 'kubectl');
  execFileSync('tar', ['-czf', 'envtest.tar.gz', 'controller-tools/envtest'], { cwd: directory });
  const manager = '#!/bin/sh\necho manager\n';
  files = {
    '/envtest.tar.gz': readFileSync(join(directory, 'envtest.tar.gz')),
    '/manager': manager,
    '/manager.sha256': `${sum('sha256', manager)}\n`,
  };
  server = createServer(({ url }, response) =>
    Object.assign(response, { statusCode: files[url] ? 200 : 404 }).end(files[url]),
  );
  const base = `http://127.0.0.1:${await listen(server, '127.0.0.1', 0)}`;
  release = {
    archive: { url: `${base}/envtest.tar.gz`, sha512: sum('sha512', files['/envtest.tar.gz']) },
    controllerManagerUrl: `${base}/manager`,
  };
});
afterEach(() => {
  server.close().closeAllConnections();
  removeDirectory(directory);
});

it('prefers KUBEBUILDER_ASSETS to PATH, and does without kube-controller-manager', async () => {
  const found = await resolve({
    KUBEBUILDER_ASSETS: programs('assets', 'kube-apiserver'),
    PATH: programs('path', 'etcd', 'kube-apiserver'),
  });
  expect(found).toEqual({ apiServer: join(directory, 'assets/kube-apiserver'), etcd: join(directory, 'path/etcd') });
  expect(said).toEqual([]);
});

it('downloads once, with progress', async () => {
  const { etcd, controllerManager } = await resolve();
  expect([etcd, controllerManager].map((program) => execFileSync(program, { encoding: 'utf8' }))).toEqual([
    'etcd\n',
    'manager\n',
  ]);
  expect(said).toContain('  envtest.tar.gz: 100%');
  files = {};
  expect((await resolve()).etcd).toBe(etcd);
});

it.each([
  ['/envtest.tar.gz', 'changed', 'does not match its sha512 checksum'],
  ['/manager', 'changed', 'does not match its sha256 checksum'],
  ['/manager.sha256', undefined, 'answered 404'],
])('keeps nothing when %s is %s', async (path, content, message) => {
  files[path] = content;
  await expect(resolve()).rejects.toThrow(new RegExp(`${message}.*KUBEBUILDER_ASSETS`));
  expect(readdirSync(join(directory, 'cache'))).toEqual([]);
});

it('knows which platforms have which programs', () => {
  expect(officialRelease('linux', 'x64').controllerManagerUrl).toMatch(/\/linux\/amd64\/kube-controller-manager$/);
  expect(officialRelease('linux', 'x64').schedulerUrl).toMatch(/\/linux\/amd64\/kube-scheduler$/);
  expect(officialRelease('darwin', 'arm64')).toMatchObject({
    archive: { url: expect.stringMatching(/darwin-arm64\.tar\.gz$/) },
    controllerManagerUrl: undefined,
  });
  expect(() => officialRelease('win32', 'x64')).toThrow('WSL');
});
