import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { promisify } from 'node:util';
import { CRDS, resource } from '@/lib/kube/resources';
import { waitUntil } from '@/server/process/timing';
import { cp } from './api';
import { clientFor } from './kube';

/** Creates a control plane, and resolves to a way into it once it is Ready. */
export async function addControlPlane(api, namespace: string, name: string, more = {}) {
  const path = cp(namespace, name);
  const created = await api.post(cp(namespace), { name, className: 'starter', ...more });
  if (created.status !== 201) throw new Error(created.text);
  await waitUntil(`${name} to be Ready`, async () => (await api.get(path)).body.ready, { timeoutMs: 150_000 });
  const kubeconfig = (await api.get(`${path}/kubeconfig`)).text;
  return { path, kubeconfig, client: clientFor(kubeconfig), clusterPath: created.body.clusterPath };
}

/** The process that a sandbox started for one cluster path. */
export function apiServerPid({ cli }, clusterPath: string) {
  const [pid] = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .find(
      ([, parent, ...args]) =>
        Number(parent) === cli.child.pid && args.includes(`--etcd-prefix=/registry/clusters/${clusterPath}`),
    );
  return Number(pid);
}

/** A second address for a server on loopback, which counts its connections or drops them all. */
export async function startRelay(target: string, { broken = false } = {}) {
  const { port, pathname } = new URL(target);
  const server = createServer((socket) =>
    broken ? socket.destroy() : pipeline(socket, connect(Number(port), '127.0.0.1'), socket, () => undefined),
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    url: `https://127.0.0.1:${server.address().port}${pathname}`,
    connections: promisify(server.getConnections.bind(server)),
  };
}

export const crdVersions = (names: string[]) =>
  names.map((name, index) => ({
    name,
    served: true,
    storage: index === 0,
    schema: { openAPIV3Schema: { type: 'object', properties: { size: { type: 'string' } } } },
    additionalPrinterColumns: [{ name: 'Size', type: 'string', jsonPath: '.size' }],
  }));

/** Resolves to the CRD's resource, once it is served. */
export async function addCrd(client, kind: string, group: string, { scope = 'Namespaced', versions = ['v1'] } = {}) {
  const type = resource(`${group}/${versions[0]}`, kind, `${kind.toLowerCase()}s`);
  await client.create(CRDS, {
    // Without this annotation Kubernetes refuses a CRD in one of its own groups.
    metadata: { name: `${type.plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved' } },
    spec: { group, scope, names: { kind, plural: type.plural }, versions: crdVersions(versions) },
  });
  await waitUntil(`${kind} to be served`, async () => (await client.scopeOf(type)) === scope);
  return type;
}
