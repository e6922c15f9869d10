import { execFile, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { cliBundle } from '@/scripts/setup';
import { removeDirectory, scratchDirectory } from '@/test/support/cli';
import { startProxies } from '@/test/support/proxies';
import { listen } from '../http/listen';
import { findProgram, pathDirectories } from '../process/programs';
import { officialRelease, resolveBinaries } from './binaries';
import { ensurePki } from './pki';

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

describe('with conda on PATH', () => {
  /** The script gets the prefix as $4. */
  function conda(script) {
    writeFileSync(join(programs('conda'), 'conda'), `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}\n`, { mode: 0o755 });
    return { PATH: join(directory, 'conda') };
  }

  it('downloads nothing if conda installs', async () => {
    files = {};
    const { etcd } = await resolve(conda(`mkdir "$4" && cp -R '${directory}/controller-tools/envtest' "$4/bin"`));
    expect([etcd, said.length]).toEqual([join(directory, 'cache/kubernetes-1.34/bin/etcd'), 1]);
  });

  it.each([
    ['fails halfway', 'exit 1', 'exited with 1'],
    ['leaves the programs out', 'exit 0', 'did not install etcd and kube-apiserver'],
  ])('takes the official releases, and nothing of conda, if it %s', async (_, end, reason) => {
    await resolve(conda(`mkdir -p "$4/bin" && touch "$4/bin/half"; ${end}`));
    expect(said[1]).toContain(`${reason}. Downloading the official releases instead.`);
    expect(readdirSync(join(directory, 'cache'))).toEqual(['kubernetes-1.34']);
    const installed = readdirSync(join(directory, 'cache/kubernetes-1.34/bin'));
    expect(installed.sort()).toEqual(['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl']);
  });

  it('still checks the checksums after conda has failed', async () => {
    files['/envtest.tar.gz'] = 'changed';
    await expect(resolve(conda('exit 1'))).rejects.toThrow('does not match its sha512 checksum');
    expect(readdirSync(join(directory, 'cache'))).toEqual([]);
  });

  it('does not fall back when the user interrupts', async () => {
    const env = { PLANEDECK_CACHE_DIR: join(directory, 'cache'), ...conda('exec sleep 60') };
    const stop = new AbortController();
    const say = (line) => (said.push(line), stop.abort(new Error('interrupted')));
    await expect(resolveBinaries({ say, signal: stop.signal, env, release })).rejects.toThrow('interrupted');
    expect(said).toHaveLength(1);
  });
});

describe('behind a proxy', () => {
  let home, pki, site, proxies;

  beforeAll(async () => {
    home = scratchDirectory();
    pki = await ensurePki(join(home, 'pki'));
    // Like GitHub, it redirects to another host, which here is one that no proxy leads to.
    const tls = { cert: readFileSync(pki.serving.certFile), key: readFileSync(pki.serving.keyFile) };
    site = createHttpsServer(tls, ({ url }, response) =>
      response.writeHead(302, { Location: new URL(url, release.archive.url).href }).end(),
    );
    proxies = await startProxies(pki, await listen(site, '127.0.0.1', 0));
    const contents = `import { resolveBinaries } from './binaries';
      resolveBinaries({ say() {}, release: JSON.parse(process.argv[2]) }).then(({ etcd }) => etcd, String).then(console.log);`;
    const stdin = { contents, resolveDir: import.meta.dirname };
    await build({
      ...cliBundle('production', ''),
      entryPoints: [],
      stdin,
      outdir: home,
      outExtension: { '.js': '.mjs' },
    });
  });
  afterAll(() => {
    proxies.stop();
    site.close().closeAllConnections();
    removeDirectory(home);
  });

  /** In a process of its own, since Node reads further authorities only when it starts. */
  async function install(variables) {
    // As for kubectl, only "localhost" in lower case is exempt.
    const base = `https://LocalHost:${proxies.ports.hidden}`;
    const hidden = {
      archive: { ...release.archive, url: `${base}/envtest.tar.gz` },
      controllerManagerUrl: `${base}/manager`,
    };
    const env = {
      PATH: tools(),
      PLANEDECK_CACHE_DIR: join(directory, 'cache'),
      NODE_EXTRA_CA_CERTS: pki.caFile,
      ...variables,
    };
    return (await promisify(execFile)(process.execPath, [join(home, 'stdin.mjs'), JSON.stringify(hidden)], { env }))
      .stdout;
  }

  /** A PATH that has tar, but no conda and no Kubernetes. */
  function tools() {
    for (const name of ['tar', 'gzip'])
      symlinkSync(findProgram(name, pathDirectories(process.env)), join(programs('tools'), name));
    return join(directory, 'tools');
  }

  it.each(['http', 'https'])('downloads through an %s proxy, and chooses again after a redirect', async (scheme) => {
    const etcd = await install({ HTTPS_PROXY: proxies.urlOf(scheme), NO_PROXY: 'other.test' });
    expect(execFileSync(etcd.trim(), { encoding: 'utf8' })).toBe('etcd\n');
  });

  it('goes direct to a host in NO_PROXY', async () => {
    // The port itself answers with something that is not TLS.
    expect(await install({ HTTPS_PROXY: proxies.urlOf('http'), NO_PROXY: 'localhost' })).toMatch(/cannot reach .*SSL/);
  });

  it.each([
    ['a wrong password', (url) => url.replace('me:', 'me:secret'), /Proxy response \(407\)/],
    [
      'a socks5 proxy',
      (url) => url.replace('http://me:', 'socks5://me:secret'),
      /HTTPS_PROXY is not an http or https URL/,
    ],
    ['no URL', () => 'http://me:secret@', /HTTPS_PROXY is not an http or https URL/],
  ])('explains %s, without showing the password', async (_, spoil, message) => {
    const printed = await install({ HTTPS_PROXY: spoil(proxies.urlOf('http')) });
    expect(printed).toMatch(message);
    expect(printed).not.toContain('secret');
  });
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
