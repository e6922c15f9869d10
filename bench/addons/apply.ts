import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { CP } from '@/lib/contract/call';
import { resource } from '@/lib/kube/resources';
import { buildCrd } from '@/lib/schemas/crd';
import { sleep, waitUntil } from '@/server/process/timing';
import { startSandbox } from '@/server/sandbox/sandbox';
import { ADMIN_USER } from '@/server/sandbox/seed';
import { median, ms, report, reportFaster, timed } from '../fleet/measure';
import { serving } from './serve';

const CRDS = 30;
const FIELDS = 40;
const ROUNDS = 5;
/** For the API server to finish with the last round's OpenAPI. */
const PAUSE_MS = 2_000;

export function crdsIn(group: string, count = CRDS): string {
  const fields = Array.from({ length: FIELDS }, (_, index) => [
    `field${index}`,
    { type: 'string', description: `Setting ${index} of this kind.` },
  ]);
  const schema = {
    type: 'object',
    properties: { spec: { type: 'object', properties: Object.fromEntries(fields) as object } },
  };
  const crd = (index: number): object =>
    buildCrd(resource(`${group}/v1`, `Kind${index}`, `kind${index}s`), 'Namespaced', schema);
  return Array.from({ length: count }, (_, index) => stringify(crd(index))).join('---\n');
}

/** Each side gets a control plane of its own, and new CRDs in each round. Planedeck's time runs from the request to `Applied`. */
export async function benchApply(): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), 'planedeck-bench-'));
  const life = new AbortController();
  const cleanUps: (() => unknown)[] = [() => rm(directory, { recursive: true, force: true })];
  try {
    const sandbox = await startSandbox({
      directory,
      scenario: 'empty',
      say() {},
      defer: (each) => cleanUps.unshift(each),
      signal: life.signal,
    });
    const { sharedApiUrl = '', signInUsers } = sandbox.config;
    const flags = { kubeconfig: sandbox.kubeconfig, 'shared-api-url': sharedApiUrl, 'external-api-url': sharedApiUrl };
    await serving(flags, signInUsers.find(({ name }) => name === ADMIN_USER)?.token ?? '', async ({ call, send }) => {
      for (const name of ['ours', 'theirs']) {
        const params = { namespace: 'default', name };
        await call(`POST ${CP}`, { params, body: { name, labels: { side: name } } });
        await waitUntil(name, async () => (await call(`GET ${CP}/{name}`, { params })).ready);
      }
      const [kubeconfig, file] = [join(directory, 'theirs.kubeconfig'), join(directory, 'crds.yaml')];
      const issued = await send(`GET ${CP}/{name}/kubeconfig`, { params: { namespace: 'default', name: 'theirs' } });
      await writeFile(kubeconfig, await issued.text());
      const kubectl = (...args: string[]): Promise<unknown> =>
        promisify(execFile)(sandbox.kubectl ?? 'kubectl', [
          `--kubeconfig=${kubeconfig}`,
          `--cache-dir=${directory}/cache`,
          ...args,
        ]);

      const [ours, applies, theirs]: [number[], number[], number[]] = [[], [], []];
      for (let round = 0; round < ROUNDS; round++) {
        const name = `round-${round}`;
        const manifests = crdsIn(`${name}.example.com`);
        await writeFile(file, manifests);
        await sleep(PAUSE_MS);
        const applying = await timed(() => kubectl('apply', '--server-side', '-f', file));
        applies.push(applying);
        theirs.push(applying + (await timed(() => kubectl('wait', '--for=condition=Established', '-f', file))));
        await sleep(PAUSE_MS);
        ours.push(
          await timed(async () => {
            await call('POST /addons', { body: { name, manifests, selector: { matchLabels: { side: 'ours' } } } });
            await waitUntil(name, async () => (await call('GET /addons/{name}', { params: { name } })).applied === 1);
          }),
        );
      }
      report(
        'Baseline: kubectl apply --server-side and wait',
        `${ms(median(theirs))}, of which apply ${ms(median(applies))}`,
      );
      reportFaster(`An add-on of ${CRDS} CRDs`, median(ours), median(theirs), 2);
      report('Each round', `${ours.map(ms).join(', ')} beside ${theirs.map(ms).join(', ')}`);
    });
  } finally {
    life.abort();
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
