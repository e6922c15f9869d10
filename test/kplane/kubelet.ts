import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { KPLANE_NAMESPACE, OPERATOR_DEPLOYMENT } from '@/lib/kplane';
import { DEPLOYMENTS, resource, resourcePath, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { sleep } from '@/server/process/timing';
import type { Kubernetes } from '@/server/sandbox/kubernetes';
import { argumentsUnder, mountVolumes, writeFiles } from '@/server/sandbox/pods';
import { LOOPBACK } from '@/server/sandbox/ports';

const PODS = resource('v1', 'Pod', 'pods');
const namespace = KPLANE_NAMESPACE;
const OPERATOR = { namespace, name: OPERATOR_DEPLOYMENT };
const ETCD_SERVICE = `http://kplane-etcd.${namespace}.svc.cluster.local:2379`;
const POLL_MS = 200;

/** The service account's files have a fixed path, which only a mount namespace can give them. */
const WITH_OWN_VAR_RUN = ['-rm', 'sh', '-c', 'mount --bind "$0/var/run" /var/run && exec env "$@"'];

interface Options {
  directory: string;
  /** The program that each image holds. */
  images: Record<string, string>;
  services: { proxyUrl: string; etcdUrl: string };
}

/** Runs the operator for as long as its Deployment has a replica, as that describes it. */
export function runOperatorDeployment(kubernetes: Kubernetes, { directory, images, services }: Options) {
  const { apiServer, supervisor, pki } = kubernetes;
  const { admin } = apiServer;
  const failures: string[] = [];
  let started = 0;

  async function serviceAccountFiles(name: string) {
    const path = resourcePath(SERVICE_ACCOUNTS, { namespace, name }, 'token');
    const { status } = await admin.request({ method: 'POST', path, body: { spec: { expirationSeconds: 86_400 } } });
    return { token: status.token, namespace, 'ca.crt': readFileSync(pki.caFile, 'utf8') };
  }

  async function start({ metadata, spec }) {
    const name = `operator-${++started}`;
    const root = join(directory, name);
    const [{ image }] = spec.containers;
    if (!images[image]) throw new Error(`There is no program for the image ${image}.`);

    await mountVolumes(admin, namespace, spec, root, (text) => text.replace(ETCD_SERVICE, services.etcdUrl));
    writeFiles(
      join(root, '/var/run/secrets/kubernetes.io/serviceaccount'),
      await serviceAccountFiles(spec.serviceAccountName),
    );

    const pod = await admin.create(PODS, { metadata: { ...metadata, namespace, name }, spec });
    const process = supervisor.start(name, 'unshare', [
      ...WITH_OWN_VAR_RUN,
      root,
      `KUBERNETES_SERVICE_HOST=${LOOPBACK}`,
      `KUBERNETES_SERVICE_PORT=${apiServer.port}`,
      `HTTPS_PROXY=${services.proxyUrl}`,
      `HTTP_PROXY=${services.proxyUrl}`,
      images[image],
      // The address 0 turns a listener off.
      ...argumentsUnder(root, spec).map((arg) => arg.replace(/-bind-address=.*/, '-bind-address=0')),
    ]);
    void process.crashed.then(({ message }) => failures.push(message));
    return async () => {
      await process.stop('SIGTERM');
      await admin.delete(PODS, pod.metadata);
    };
  }

  let living = true;
  const loop = (async () => {
    let running: string, stop;
    for (; living; await sleep(POLL_MS)) {
      const { spec } = await admin.get(DEPLOYMENTS, OPERATOR);
      const wanted = spec.replicas > 0 ? JSON.stringify(spec.template) : undefined;
      if (wanted === running) continue;
      await stop?.();
      stop = wanted && (await start(spec.template));
      running = wanted;
    }
  })().catch(({ message }) => failures.push(message));

  return {
    /** An operator that crashes is not started again, so that a test sees it. */
    failures,
    stop: () => ((living = false), loop),
  };
}
