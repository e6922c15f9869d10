import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { Agent, createServer, request } from 'node:https';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { INSTALLED_FORMAT } from '@/lib/addons/records';
import { claimRecord } from '@/lib/claims/claim';
import { CONTROLLERS_FORMAT } from '@/lib/controllers/record';
import { withClusterPath } from '@/lib/endpoints/urls';
import { ownCrds } from '@/lib/install/crds';
import { bindRole } from '@/lib/install/roles';
import { KUBECONFIG_KEYS, NAME_LABEL } from '@/lib/kplane';
import type { KubeObject } from '@/lib/kube/object';
import {
  CLUSTER_ROLE_BINDINGS,
  CONFIG_MAPS,
  DEPLOYMENTS,
  NAMESPACES,
  SECRETS,
  typeMeta,
  type Resource,
} from '@/lib/kube/resources';
import { count } from '@/lib/numbers';
import { kplaneCrds } from '@/lib/schemas/crd';
import { ADDONS, CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import { buildRecord, CONTROLLERS_NAMESPACE, recordRef, STATE_NAMESPACE } from '@/lib/state';
import { LOOK_REQUESTS_PER_SECOND } from '@/server/addons/installer';
import { Records } from '@/server/cluster/records';
import { listen } from '@/server/http/listen';
import { applyRoles, createCrds } from '@/server/installation/install';
import { sleep, waitUntil } from '@/server/process/timing';
import { resolveBinaries } from '@/server/sandbox/binaries';
import { startKubernetes, type Kubernetes } from '@/server/sandbox/kubernetes';
import { LOOPBACK, freePort } from '@/server/sandbox/ports';
import { etcdWriter, type Entry } from '../fleet/etcd';
import { report } from '../fleet/measure';
import { crdsIn } from './apply';
import { serving, type Serving } from './serve';

/*
 * No machine runs 10,000 API servers. So every cluster path leads to one real API server, through a relay that counts
 * what Planedeck sends to it and to the management cluster. Planedeck applies the add-on to the first control plane, and
 * the others get a copy of that one's record.
 */

const PER_NAMESPACE = 10;
const SETTLE_MS = 10_000;
const QUIET_REQUESTS = 300;
const MEASURE_MS = 40_000;
const SAMPLE_MS = 100;
const LONG_AGO = '2020-01-01T00:00:00Z';
const MANIFESTS = [
  crdsIn('platform.example.com', 2),
  '{apiVersion: v1, kind: Namespace, metadata: {name: platform}}\n',
  '{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: platform}}\n',
].join('---\n');

const pathAt = (index: number): string => `path-${index}`;

interface Relay {
  url: string;
  requests: number;
  /** The requests by their method and path, with each number as N. */
  kinds: Map<string, number>;
  /** The connections that have carried a request into a control plane, and are still open. */
  inside: Set<Socket>;
  close(): void;
}

async function startRelay({ apiServer, pki }: Kubernetes): Promise<Relay> {
  const [ca, cert, key] = await Promise.all(
    [pki.caFile, pki.serving.certFile, pki.serving.keyFile].map((file) => readFile(file)),
  );
  const agent = new Agent({ ca, keepAlive: true });
  const server = createServer({ cert, key, keepAliveTimeout: 600_000 }, (incoming, outgoing) => {
    const { url = '', method, headers, socket } = incoming;
    const path = url.replace(/^\/clusters\/[^/]+\/control-plane/, '');
    relay.requests++;
    const kind = `${method} ${url.replace(/\?.*/, '').replace(/-\d+/g, '-N')}`;
    relay.kinds.set(kind, (relay.kinds.get(kind) ?? 0) + 1);
    if (path !== url && !relay.inside.has(socket))
      relay.inside.add(socket.once('close', () => relay.inside.delete(socket)));
    const onward = request(apiServer.url + path, { method, headers, agent }, (answer) => {
      outgoing.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      pipeline(answer, outgoing, () => undefined);
    });
    incoming.pipe(onward).on('error', () => outgoing.destroy());
  });
  const close = (): void => {
    server.close().closeAllConnections();
    agent.destroy();
  };
  const relay: Relay = {
    url: `https://${LOOPBACK}:${await listen(server, LOOPBACK, 0)}`,
    requests: 0,
    kinds: new Map(),
    inside: new Set(),
    close,
  };
  return relay;
}

function stored<T extends KubeObject>(type: Resource<T>, object: T, uid: string = randomUUID()): Entry {
  return [type, { ...typeMeta(type), ...object, metadata: { ...object.metadata, uid, creationTimestamp: LONG_AGO } }];
}

function fleetOf(size: number, kubeconfigFor: (path: string) => string): Entry[] {
  const entries: Entry[] = [];
  let namespaceUid = '';
  for (let index = 0; index < size; index++) {
    const metadata = { namespace: `team-${Math.floor(index / PER_NAMESPACE)}`, name: `plane-${index}` };
    const [path, uid] = [pathAt(index), randomUUID()];
    if (index % PER_NAMESPACE === 0)
      entries.push(stored(NAMESPACES, { metadata: { name: metadata.namespace } }, (namespaceUid = randomUUID())));
    const ready = {
      type: 'Ready',
      status: 'True',
      reason: 'Reconciled',
      message: '',
      lastTransitionTime: LONG_AGO,
    } as const;
    const status = { conditions: [ready], kubeconfigSecretRef: metadata };
    const asleep = {
      controlPlane: { ...metadata, uid },
      service: 'Controllers',
      isConfirmed: true,
      decidedAt: LONG_AGO,
      hasActed: true,
      state: 'Asleep',
    } as const;
    entries.push(
      stored(
        CONTROL_PLANES,
        {
          metadata: { ...metadata, labels: { index: String(index) } },
          spec: { virtual: { clusterPath: path } },
          status,
        },
        uid,
      ),
      stored(REGISTRATIONS, {
        metadata,
        spec: { controlPlaneRef: { name: metadata.name }, services: ['Controllers'] },
      }),
      stored(SECRETS, {
        metadata: { ...metadata, labels: { [NAME_LABEL]: metadata.name } },
        data: { [KUBECONFIG_KEYS.internal]: btoa(kubeconfigFor(path)) },
      }),
      stored(
        CONFIG_MAPS,
        claimRecord({ path, holder: { ...metadata, namespaceUid }, seen: true, claimedAt: LONG_AGO }),
      ),
      stored(CONFIG_MAPS, buildRecord(CONTROLLERS_FORMAT, recordRef(CONTROLLERS_FORMAT, path).name, asleep)),
    );
  }
  return entries;
}

/** Requests a second, and the share of the time in which no connection to a control plane is open. */
async function measure(relay: Relay): Promise<{ rate: number; closed: number }> {
  // A new process reads some things once for each control plane, which is not its cost at rest.
  const isQuiet = async (): Promise<boolean> => {
    const sent = relay.requests;
    await sleep(SETTLE_MS);
    return relay.requests - sent < QUIET_REQUESTS;
  };
  await waitUntil('rest', isQuiet, { timeoutMs: 5 * 60_000 }).catch(() => console.log('It did not come to rest.'));
  relay.kinds.clear();
  const [before, began] = [relay.requests, performance.now()];
  const samples: number[] = [];
  while (performance.now() - began < MEASURE_MS) samples.push(await sleep(SAMPLE_MS).then(() => relay.inside.size));
  const rate = ((relay.requests - before) * 1000) / (performance.now() - began);
  for (const [kind, sent] of [...relay.kinds].sort((a, b) => b[1] - a[1]).slice(0, 3))
    console.log(`  ${sent} times ${kind}`);
  return { rate, closed: samples.filter((open) => open === 0).length / samples.length };
}

export async function benchRest(size: number): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), 'planedeck-bench-'));
  const token = randomUUID();
  const binaries = await resolveBinaries({ say: console.log });
  const kubernetes = await startKubernetes({ directory, binaries, port: await freePort(), tokens: { admin: token } });
  const relay = await startRelay(kubernetes);
  try {
    const { admin } = kubernetes.apiServer;
    await Promise.all([createCrds(admin, [...kplaneCrds('Namespaced'), ...ownCrds()]), applyRoles(admin)]);
    await admin.create(CLUSTER_ROLE_BINDINGS, bindRole('cluster-admin', { kind: 'User', name: 'admin' }));
    for (const name of [STATE_NAMESPACE, CONTROLLERS_NAMESPACE])
      await admin.create(NAMESPACES, { metadata: { name, labels: { 'app.kubernetes.io/name': name } } });
    const direct = await readFile(await kubernetes.saveKubeconfig('direct', 'admin', { token }), 'utf8');
    const kubeconfig = join(directory, 'relayed');
    await writeFile(kubeconfig, direct.replace(kubernetes.apiServer.url, relay.url));
    const put = etcdWriter(kubernetes);
    await kubernetes.apiServer.process.stop();
    await put(
      fleetOf(size, (path) => direct.replace(kubernetes.apiServer.url, withClusterPath(relay.url, path) ?? '')),
    );
    await kubernetes.restartApiServer();

    const flags = {
      kubeconfig,
      'shared-api-url': relay.url,
      'external-api-url': relay.url,
      'controllers-url': `https://${LOOPBACK}:${await freePort()}`,
    };
    const params = { name: 'platform' };
    const hasReached = ({ call }: Serving, total: number): Promise<void> =>
      waitUntil('the add-on', async () => (await call('GET /addons/{name}', { params })).applied === total);
    const baseline = await serving(flags, token, async (serve) => {
      const measured = await measure(relay);
      await serve.call('POST /addons', {
        body: { ...params, manifests: MANIFESTS, selector: { matchLabels: { index: '0' } } },
      });
      await hasReached(serve, 1);
      return measured;
    });

    const first = await new Records(admin, INSTALLED_FORMAT).read(pathAt(0));
    if (!first) throw new Error('The first control plane has no record of its add-ons.');
    const copy = (index: number): Entry =>
      stored(CONFIG_MAPS, buildRecord(INSTALLED_FORMAT, recordRef(INSTALLED_FORMAT, pathAt(index)).name, first));
    await put(Array.from({ length: size - 1 }, (_, index) => copy(index + 1)));
    await admin.patch(ADDONS, params, { spec: { selector: { matchLabels: null } } });

    await serving(flags, token, async (serve) => {
      await hasReached(serve, size);
      const { rate, closed } = await measure(relay);
      const last = { namespace: `team-${Math.floor((size - 1) / PER_NAMESPACE)}`, name: `plane-${size - 1}` };
      const { controllers } = await serve.call('GET /namespaces/{namespace}/control-planes/{name}', { params: last });
      const parents = execFileSync('ps', ['-A', '-o', 'ppid='], { encoding: 'utf8' }).split('\n');
      const processes =
        parents.filter((parent) => Number(parent) === serve.pid).length + (await admin.list(DEPLOYMENTS)).items.length;
      const added = rate - baseline.rate;
      report(`Baseline: ${count(size)} with no add-on`, `${baseline.rate.toFixed(1)} requests a second`);
      report('With an add-on of three types, all current', `${rate.toFixed(1)} requests a second`, [
        `${LOOK_REQUESTS_PER_SECOND} more`,
        added <= LOOK_REQUESTS_PER_SECOND,
      ]);
      report(`Processes and Deployments, controllers ${controllers.state}`, String(processes), [
        'none',
        processes === 0 && controllers.state === 'Asleep',
      ]);
      report(
        'Time with no connection to a control plane',
        `${Math.round(closed * 100)}%, beside ${Math.round(baseline.closed * 100)}%`,
      );
    });
  } finally {
    relay.close();
    await kubernetes.stop();
    await rm(directory, { recursive: true, force: true });
  }
}
