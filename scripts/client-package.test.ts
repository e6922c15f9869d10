import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CLIENT_PACKAGE_PATH, installCommandFor } from '@/lib/client-package';
import { withClientPackage } from '@/server/app/client-package';
import { clientCommands } from '@/server/cli/client/commands';
import { absentCommands } from '@/server/cli/client/absent';
import { COMMAND_MAKERS } from '@/server/cli/commands';
import { listen } from '@/server/http/listen';
import { removeDirectory, runCli, scratchDirectory } from '@/test/support/cli';
import { buildClient } from './client-package.js';
import { cliBundle } from './setup.js';

const directory = scratchDirectory();
const installed = join(directory, 'prefix/lib/node_modules/planedeck');
const planedeck = (...args) => runCli(args, {}, join(directory, 'prefix/bin/planedeck'));
let handle;
const server = createServer((request, response) => void handle(request, response));
let origin;

/** Builds a client and serves it, as after an upgrade. Resolves to its digest. */
async function serveBuild(name, change = {}) {
  const root = join(directory, name);
  const { define } = await buildClient({ ...cliBundle('production', 'unused'), ...change }, join(root, 'dist'));
  handle = withClientPackage(root, async (_, response) => void response.writeHead(404).end());
  return JSON.parse(define.BUILT_CLIENT);
}

function install() {
  const [npm, ...args] = installCommandFor(origin);
  const places = ['--prefix', join(directory, 'prefix'), '--cache', join(directory, 'cache')];
  // Any request for another package would fail at this registry.
  return promisify(execFile)(npm, [...args, ...places, '--registry', origin, '--noproxy=127.0.0.1', '--no-audit'], {
    cwd: directory,
  });
}

let first;
beforeAll(async () => {
  origin = `http://127.0.0.1:${await listen(server, '127.0.0.1', 0)}`;
  first = await serveBuild('first');
  await install();
});
afterAll(() => (server.close(), removeDirectory(directory)));

test('npm installs the client from its URL, with no dependencies and no scripts', async () => {
  const manifest = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  expect(Object.keys(manifest).filter((key) => /dependencies|scripts/i.test(key))).toEqual([]);
  expect(existsSync(join(installed, 'node_modules'))).toBe(false);
  expect(await planedeck('--version')).toMatchObject({ code: 0, stdout: `${manifest.version}\n` });
  expect((await planedeck('--help')).stdout).toContain('kubeconfig');
  expect(readFileSync(join(installed, 'THIRD-PARTY-LICENSES'), 'utf8')).toMatch(/^commander \d[^]*^undici \d/m);
  expect((await fetch(origin + CLIENT_PACKAGE_PATH, { method: 'POST' })).status).toBe(405);
});

test("kubectl's plugin holds neither the other commands nor the library for proxies", () => {
  const holding = (text) =>
    readdirSync(join(installed, 'dist')).filter((file) =>
      readFileSync(join(installed, 'dist', file), 'utf8').includes(text),
    );
  expect(holding('apply-addon')).toEqual(['planedeck-client.js']);
  expect(holding('UND_ERR_PRX_TLS')).toEqual(['planedeck-proxied.js']);
});

test("each of the server's commands says where to get the whole program", async () => {
  const namesOf = (commands) => commands.map((command) => command.name()).sort();
  expect(namesOf([...absentCommands(), ...clientCommands()])).toEqual(
    namesOf(COMMAND_MAKERS.flatMap((make) => make())),
  );
  for (const line of ['serve --port 0', 'migrate plan --help'])
    expect(await planedeck(...line.split(' '))).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('npm pack'),
    });
});

test('the same command replaces it with another build of the same version', async () => {
  const second = await serveBuild('second', { footer: { js: '// changed' } });
  expect(second).not.toBe(first);
  await install();
  expect(readFileSync(join(installed, 'dist/planedeck-client.js'), 'utf8')).toContain(second);
});

test('the same code gives the same package', async () => {
  expect(await serveBuild('again')).toBe(first);
  const [a, b] = ['first', 'again'].map((name) => readFileSync(join(directory, name, 'dist/planedeck.tgz')));
  expect(a.equals(b)).toBe(true);
});
