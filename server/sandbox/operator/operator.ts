import { appendFileSync } from 'node:fs';
import { messageOf } from '@/lib/errors';
import { KPLANE_NAMESPACE, OPERATOR_DEPLOYMENT, OPERATOR_LABELS, OPERATOR_LEASE } from '@/lib/kplane';
import type { Deployment } from '@/lib/kube/core';
import { keyOf, refOf, type KubeObject } from '@/lib/kube/object';
import { DEPLOYMENTS } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { CLASSES, CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { runAsLeader } from '../../kube/lease';
import { observe } from '../../kube/observe';
import { WorkQueue } from '../../kube/queue';
import { Reflector } from '../../kube/reflector';
import { readPrefix } from '../../migration/survey';
import { childOf, sleep } from '../../process/timing';
import { OPERATOR_PROFILE, OperatorCache, type OperatorContext, type OperatorParts } from './context';
import { reconcileControlPlane } from './control-planes';
import { reconcileRegistration } from './registrations';

export const OPERATOR_LEASE_REF = { namespace: KPLANE_NAMESPACE, name: OPERATOR_LEASE };

const DEPLOYMENT = { namespace: KPLANE_NAMESPACE, name: OPERATOR_DEPLOYMENT };
const STALE_RECHECK_MS = 200;
const RESYNC_MS = 10 * 60 * 60_000;

/** No pod ever runs. It is here to be found and scaled, as the real one is. */
export const operatorDeployment: Deployment = {
  metadata: { ...DEPLOYMENT, labels: OPERATOR_LABELS },
  spec: {
    replicas: 1,
    selector: { matchLabels: OPERATOR_LABELS },
    template: {
      metadata: { labels: OPERATOR_LABELS },
      spec: { containers: [{ name: 'manager', image: 'planedeck.invalid/sandbox-operator:1' }] },
    },
  },
};

/** Stands in for kplane's operator. It runs, holding the same Lease, while its Deployment asks for a replica. */
export async function runOperator(parts: OperatorParts, signal: AbortSignal): Promise<void> {
  const deployments = new Store<Deployment>();
  let replica: AbortController | undefined;
  let stopped: Promise<unknown> = Promise.resolve();

  deployments.subscribe(() => {
    const wanted = (deployments.get(DEPLOYMENT)?.spec.replicas ?? 0) > 0;
    if (wanted === (replica !== undefined)) return;
    replica?.abort();
    replica = wanted ? childOf(signal) : undefined;
    const life = replica?.signal;
    if (life)
      stopped = stopped.then(() =>
        runAsLeader(parts.client, OPERATOR_LEASE_REF, life, (term) => reconcile(parts, term)),
      );
  });
  await new Reflector(parts.client, DEPLOYMENTS, deployments, { namespace: KPLANE_NAMESPACE }).run(signal);
  await stopped;
}

function reconcile(parts: OperatorParts, signal: AbortSignal): void {
  const { client, logFile } = parts;
  const cache = new OperatorCache();
  const reflectors = [
    new Reflector(client, CONTROL_PLANES, cache.controlPlanes),
    new Reflector(client, ENDPOINTS, cache.endpoints),
    new Reflector(client, REGISTRATIONS, cache.registrations),
    new Reflector(client, CLASSES, cache.classes),
  ];
  /** kplane's operator reads its configuration once. */
  let prefix: string | undefined;

  /** Reconciles each object when it changes, and at every resync. Returns a way to ask for more. */
  function control<T extends KubeObject>(
    store: Store<T>,
    step: (context: OperatorContext, object: T) => Promise<number | void>,
  ): (key: string) => void {
    const run = async (key: string): Promise<number | void> => {
      if (!reflectors.every(({ isCurrent }) => isCurrent)) return STALE_RECHECK_MS;
      const naming = { profile: OPERATOR_PROFILE, prefix: (prefix ??= await readPrefix(client)) };
      const object = store.get(refOf(key));
      return object && step({ ...parts, cache, naming }, object);
    };
    const report = (key: string, error: unknown): void =>
      appendFileSync(logFile, `${new Date().toISOString()} ${key}: ${messageOf(error)}\n`);
    // Starting a control plane keeps a core busy for seconds.
    const queue = new WorkQueue('the sandbox operator', run, { signal, concurrency: 2, report });
    const add = ({ metadata }: T): void => queue.add(keyOf(metadata));
    observe(store, signal, add);
    void resync(() => [...store.values()].forEach(add), signal);
    return (key) => queue.add(key);
  }

  control(cache.registrations, reconcileRegistration);
  const request = control(cache.controlPlanes, reconcileControlPlane);
  // As in kplane's operator, these leave out the namespace, and so find only a cluster-scoped control plane.
  const requestUsers = (field: 'endpointRef' | 'classRef', { metadata }: KubeObject): void => {
    const isUser = ({ spec }: ControlPlane): boolean => spec[field]?.name === metadata.name;
    for (const user of cache.controlPlanes.values()) if (isUser(user)) request(user.metadata.name);
  };
  observe(cache.endpoints, signal, (endpoint) => requestUsers('endpointRef', endpoint));
  observe(cache.classes, signal, (itsClass) => requestUsers('classRef', itsClass));
  for (const reflector of reflectors) void reflector.run(signal);
}

/** By the clock on the wall, since timers stand still while a laptop sleeps. */
async function resync(all: () => void, signal: AbortSignal): Promise<void> {
  for (let last = Date.now(); !signal.aborted; await sleep(60_000, signal)) {
    if (Date.now() - last < RESYNC_MS) continue;
    last = Date.now();
    all();
  }
}
