import { CRDS } from '@/lib/kube/resources';
import { waitUntil } from '@/server/process/timing';
import { apiAs } from './api';
import { logged, startInProcess } from './app';
import { startCluster } from './cluster';
import { etcdAt } from './etcd';

/* An API server takes seconds to start, so the files that one worker runs take turns at one. */

const USERS = 'alice bob eddy fay gail nobody olga operator owner pete stranger vera viewer'.split(' ');
/** The token of the user `big`, as large as one that lists hundreds of groups. */
export const BIG_TOKEN = 'x'.repeat(12_000);
/** What the API server keeps about itself. */
const ITS_OWN =
  /^\/registry\/(leases\/kube-system|masterleases|peerserverleases|ranges|flowschemas|prioritylevelconfigurations)\//;

const idle = new Set();

async function startShared(programs) {
  const cluster = await startCluster({ users: USERS, tokens: { big: BIG_TOKEN }, programs });
  const etcd = etcdAt(cluster.kubernetes.etcd.url, cluster.kubernetes.pki);
  const blank = await etcd.read(ITS_OWN);
  return {
    cluster,
    etcd,
    blank,
    program: programs?.apiServer,
    install: undefined,
    installed: blank,
    controllers: undefined,
  };
}

/** Through etcd, so that no finalizer, webhook or controller has a say. The API server follows by its watches. */
async function putBack({ cluster: { admin }, etcd }, contents) {
  const before = await admin.list(CRDS, { metadataOnly: true });
  await etcd.change(await etcd.read(ITS_OWN), contents);
  const after = await admin.list(CRDS, { metadataOnly: true });
  for (const { metadata } of before.items.filter(
    (crd) => !after.items.some((each) => each.metadata.uid === crd.metadata.uid),
  )) {
    const group = metadata.name.slice(metadata.name.indexOf('.') + 1);
    if (after.items.some((each) => each.metadata.name.endsWith(`.${group}`))) continue;
    const isGone = async () =>
      !(await admin.request({ method: 'GET', path: '/apis' })).groups.some(({ name }) => name === group);
    await waitUntil(`${group} to leave discovery`, isGone);
  }
}

/**
 * A cluster as from `startCluster`, with the users above, that holds only what `install` makes. If the last borrower
 * had the same `install`, it is not run again. Where it starts the controllers, it resolves to their process.
 * `stop` gives the cluster back, so a test that leaves the API server or etcd unwell needs one of its own.
 */
export async function borrowCluster(install = undefined, programs = undefined) {
  const shared = [...idle].find(({ program }) => program === programs?.apiServer) ?? (await startShared(programs));
  idle.delete(shared);
  const { cluster } = shared;
  if (shared.install === install) {
    await putBack(shared, shared.installed);
  } else {
    await shared.controllers?.stop();
    await putBack(shared, shared.blank);
    shared.controllers = await install?.(cluster);
    Object.assign(shared, { install, installed: await shared.etcd.read(ITS_OWN) });
  }

  const apps = [];
  logged.text = '';
  return {
    ...cluster,
    /** Like `serve`, but in this process and without pages. With `needsWebhook` it lacks --without-webhook. */
    async app(
      args = [],
      { kubeconfig = cluster.kubeconfigs.planedeck, extend = undefined, needsWebhook = false } = {},
    ) {
      const app = await startInProcess(kubeconfig, needsWebhook ? args : ['--without-webhook', ...args], extend);
      apps.push(app);
      return { ...app, as: (user: string) => apiAs(app.url, cluster.tokens[user]) };
    },
    async stop() {
      await Promise.all([cluster.stopDashboards(), ...apps.map((app) => app.stop())]);
      if (await cluster.admin.isReady()) idle.add(shared);
      else await cluster.stop();
    },
  };
}
