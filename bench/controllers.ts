/*
 * Waking, beside starting kube-controller-manager by hand with the same arguments and through the same proxy. Each is timed
 * until a namespace that was made while nothing ran has its account `default`. The sandbox runs a Deployment as a
 * process, so the time that a real node takes to start a pod is in neither figure.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CP } from '@/lib/contract/call';
import { createClient } from '@/lib/contract/client';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { PROGRAMS } from '@/lib/controllers/programs';
import { DEPLOYMENTS, LEASES, NAMESPACES, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { CLASSES } from '@/lib/schemas/kinds';
import { CLASS_ANNOTATIONS } from '@/lib/schemas/lifetime';
import { CONTROLLERS_NAMESPACE } from '@/lib/state';
import { KubeClient } from '@/server/kube/client';
import { connect } from '@/server/kube/connection';
import { sleep, waitUntil } from '@/server/process/timing';
import { resolveBinaries } from '@/server/sandbox/binaries';
import { median, ms, report, reportWithin, timed } from './fleet/measure';

const ROUNDS = Number(process.argv[2] ?? 5);
const POLL_MS = 25;

function clientFor(kubeconfig: string): KubeClient {
  const { cluster, user } = readKubeconfig(kubeconfig) ?? {};
  const server = { server: cluster?.server ?? '', caData: cluster?.['certificate-authority-data'] };
  return new KubeClient(connect(server, { token: user?.token }), 'user');
}

const { controllerManager } = await resolveBinaries({ say: console.log });
if (!controllerManager) throw new Error('This benchmark needs kube-controller-manager.');
const directory = await mkdtemp(join(tmpdir(), 'planedeck-bench-'));
const sandbox = spawn(
  process.execPath,
  ['dist/planedeck.js', 'sandbox', '--scenario=empty', '--port=0', `--data-dir=${directory}`],
  { stdio: 'ignore' },
);
const exited = once(sandbox, 'exit');
try {
  const announcement = (): Promise<string> => readFile(join(directory, 'sandbox.json'), 'utf8').catch(() => '');
  await waitUntil('the sandbox', async () => (await announcement()) !== '', { timeoutMs: 180_000 });
  const { url, kubeconfig, tokens } = JSON.parse(await announcement()) as {
    url: string;
    kubeconfig: string;
    tokens: Record<string, string>;
  };
  const management = clientFor(await readFile(kubeconfig, 'utf8'));
  const Authorization = `Bearer ${tokens['platform-admin']}`;
  const { call, send } = createClient({
    baseUrl: url,
    fetch: (to, init) => fetch(to, { ...init, headers: { ...init?.headers, Authorization } }),
  });

  /** The programs cannot share a control plane, since the requests of the one that is started by hand would wake the other. */
  async function create(name: string, services: 'Controllers'[]): Promise<{ inside: KubeClient; proxied: string }> {
    const params = { namespace: 'default', name };
    await call(`POST ${CP}`, { params, body: { name, className: 'starter' } });
    await call(`POST ${CP}/{name}/registrations`, {
      params,
      body: { name, services: services.length > 0 ? services : ['Workloads'] },
    });
    await waitUntil(name, async () => (await call(`GET ${CP}/{name}`, { params })).ready);
    const inside = clientFor(await (await send(`GET ${CP}/{name}/kubeconfig`, { params })).text());
    return {
      inside,
      proxied: (await call(`POST ${CP}/{name}/access`, { params, body: { level: 'admin' } })).kubeconfig,
    };
  }
  const [woken, manual] = [await create('woken', ['Controllers']), await create('manual', [])];
  const reaches = (state: string): Promise<void> =>
    waitUntil(
      state,
      async () =>
        (await call(`GET ${CP}/{name}`, { params: { namespace: 'default', name: 'woken' } })).controllers.state ===
        state,
    );
  const sleepAfter = (value: string | null): Promise<unknown> =>
    management.patch(
      CLASSES,
      { name: 'starter' },
      { metadata: { annotations: { [CLASS_ANNOTATIONS.sleepAfter]: value } } },
    );

  await reaches('Running');
  const { items } = await management.list(DEPLOYMENTS, { namespace: CONTROLLERS_NAMESPACE });
  const files: Record<string, string> = {
    '--kubeconfig': join(directory, 'manual.kubeconfig'),
    '--root-ca-file': join(directory, 'root-ca.crt'),
  };
  await writeFile(join(directory, 'manual.kubeconfig'), manual.proxied, { mode: 0o600 });
  await writeFile(
    join(directory, 'root-ca.crt'),
    atob(readKubeconfig(manual.proxied)?.cluster['certificate-authority-data'] ?? ''),
  );
  const args = (items[0]?.spec.template.spec.containers[0]?.args ?? []).map((argument) => {
    const [flag = ''] = argument.split('=');
    return files[flag] ? `${flag}=${files[flag]}` : argument;
  });

  async function untilFirstAct(inside: KubeClient, namespace: string, begin: () => unknown): Promise<number> {
    await inside.create(NAMESPACES, { metadata: { name: namespace } });
    await sleep(1_000);
    return timed(async () => {
      await begin();
      const deadline = Date.now() + 60_000;
      for (; !(await inside.get(SERVICE_ACCOUNTS, { namespace, name: 'default' })); await sleep(POLL_MS))
        if (Date.now() > deadline) throw new Error('The controllers did not act.');
    });
  }

  const [byHand, waking]: [number[], number[]] = [[], []];
  // The first round is left out, since it is the first start of the one that is started by hand.
  for (let round = 0; round <= ROUNDS; round++) {
    await sleepAfter('1s');
    await reaches('Asleep');
    await sleepAfter(null);
    await manual.inside.delete(LEASES, { namespace: 'kube-system', name: PROGRAMS.Controllers.ownLease });
    let program: ReturnType<typeof spawn> | undefined;
    const start = (): unknown => (program = spawn(controllerManager, args, { stdio: 'ignore' }));
    const baseline = await untilFirstAct(manual.inside, `round-${round}`, start).finally(() =>
      program?.kill('SIGKILL'),
    );
    const time = await untilFirstAct(woken.inside, `round-${round}`, () => clientFor(woken.proxied).list(NAMESPACES));
    await reaches('Running');
    if (round === 0) continue;
    byHand.push(baseline);
    waking.push(time);
  }
  const each = (times: number[]): string => times.map(Math.round).join(', ');
  report('Baseline: starting the program by hand', `${ms(median(byHand))}, of ${each(byHand)} ms`);
  reportWithin(`Waking, of ${each(waking)} ms`, median(waking), median(byHand), 1.5);
} finally {
  sandbox.kill();
  await exited;
  await rm(directory, { recursive: true, force: true });
}
