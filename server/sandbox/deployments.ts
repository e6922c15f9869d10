import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { PROGRAMS, UID_LABEL } from '@/lib/controllers/programs';
import { messageOf } from '@/lib/errors';
import { controllersNamespace } from '@/lib/install/confinement';
import { bindRole } from '@/lib/install/roles';
import type { Deployment, Secret } from '@/lib/kube/core';
import { DEPLOYMENTS, NAMESPACES, resourcePath, ROLE_BINDINGS, SECRETS } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { CONTROLLERS_NAMESPACE } from '@/lib/state';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { Reflector } from '../kube/reflector';
import { backoff } from '../process/timing';
import type { Kubernetes } from './kubernetes';
import { argumentsUnder, mountVolumes } from './pods';
import type { Child } from './processes';
import { SERVICE_USER } from './seed';

/** How many control planes may have controllers running. Each also keeps its API server running. */
export const CONTROLLERS_AT_ONCE = 8;
const FULL_RECHECK_MS = 1_000;
const MAX_BACKOFF_MS = 30_000;

const namespace = CONTROLLERS_NAMESPACE;

interface Pod {
  /** The UID and the generation of its Deployment. */
  revision: string;
  controlPlane?: string;
  process?: Child;
  crashes: number;
  /** Why it does not run, and when it is tried again. */
  fault?: { message: string; until: number };
}

/** Lets Planedeck write the controllers' namespace, and removes the Deployments whose processes ended with the last run. */
export async function prepareControllersNamespace(client: KubeClient): Promise<void> {
  const binding = bindRole('planedeck-controllers', { kind: 'User', name: SERVICE_USER }, namespace);
  await client.apply(NAMESPACES, controllersNamespace);
  await client.apply(ROLE_BINDINGS, binding);
  await client.request({ method: 'DELETE', path: resourcePath(DEPLOYMENTS, { namespace }) });
}

/** Runs the controllers' Deployments as processes, in place of a node. The supervisor ends them with the sandbox. */
export async function runDeployments(kubernetes: Kubernetes, directory: string, signal: AbortSignal): Promise<void> {
  const { supervisor, binaries } = kubernetes;
  const client = kubernetes.apiServer.admin;
  const programs = new Map([
    [PROGRAMS.Controllers.name, binaries.controllerManager],
    [PROGRAMS.Scheduler.name, binaries.scheduler],
  ]);
  const [deployments, secrets] = [new Store<Deployment>(), new Store<Secret>()];
  const pods = new Map<string, Pod>();
  const queue = new WorkQueue('running a Deployment', reconcile, { signal, concurrency: 4 });

  async function reconcile(name: string): Promise<number | void> {
    const deployment = deployments.get({ namespace, name });
    const root = join(directory, name);
    const { uid, generation, labels } = deployment?.metadata ?? {};
    const revision = `${uid} ${generation}`;
    if (pods.has(name) && pods.get(name)?.revision !== revision) {
      await pods.get(name)?.process?.stop();
      pods.delete(name);
      rmSync(root, { recursive: true, force: true });
    }
    if (!deployment || deployment.spec.replicas === 0) return;
    const pod = pods.get(name) ?? { revision, controlPlane: labels?.[UID_LABEL], crashes: 0 };
    pods.set(name, pod);
    // Its Secret is deleted just before it is.
    const isMounted = await mountVolumes(client, namespace, deployment.spec.template.spec, root).then(
      () => true,
      () => false,
    );
    if (!isMounted) return FULL_RECHECK_MS;
    if (!pod.process && (pod.fault?.until ?? 0) <= Date.now()) pod.fault = start(deployment, pod, root);
    await report(deployment, pod);
    if (pod.fault && pod.fault.until < Infinity) return Math.max(0, pod.fault.until - Date.now());
  }

  function start({ metadata: { name }, spec: { template } }: Deployment, pod: Pod, root: string): Pod['fault'] {
    const [command = ''] = template.spec.containers[0]?.command ?? [];
    const program = programs.get(command);
    if (!program) {
      const message = `this machine has no ${command}, which Kubernetes publishes only for Linux. Put one on PATH, and start the sandbox again`;
      return { message, until: Infinity };
    }
    const awake = new Set([...pods.values()].flatMap((each) => (each.process ? each.controlPlane : [])));
    if (!awake.has(pod.controlPlane) && awake.size >= CONTROLLERS_AT_ONCE) {
      const message = `the sandbox runs the controllers of ${CONTROLLERS_AT_ONCE} control planes at most. These start once others have been idle for a moment`;
      return { message, until: Date.now() + FULL_RECHECK_MS };
    }
    pod.process = supervisor.start(name, program, argumentsUnder(root, template.spec));
    void pod.process.crashed.then((error) => {
      pod.process = undefined;
      pod.fault = { message: messageOf(error), until: Date.now() + 1_000 + backoff(pod.crashes++, MAX_BACKOFF_MS) };
      queue.add(name);
    });
    return undefined;
  }

  async function report({ metadata, status }: Deployment, { fault }: Pod): Promise<void> {
    const count = fault ? 0 : 1;
    const conditions = fault
      ? [{ type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message: fault.message }]
      : [{ type: 'Available', status: 'True', reason: 'MinimumReplicasAvailable', message: 'Its process is running.' }];
    if (status?.conditions?.[0]?.message === conditions[0]?.message) return;
    const counts = { replicas: count, updatedReplicas: count, readyReplicas: count, availableReplicas: count };
    const patch = { status: { observedGeneration: metadata.generation, ...counts, conditions } };
    await client.patch(DEPLOYMENTS, metadata, patch, { subresource: 'status' }).catch(ignoring(404));
  }

  observe(deployments, signal, ({ metadata }) => queue.add(metadata.name));
  observe(secrets, signal, ({ metadata }) => {
    for (const [name, { controlPlane }] of pods) if (controlPlane === metadata.labels?.[UID_LABEL]) queue.add(name);
  });
  const removeFiles = (): void => rmSync(directory, { recursive: true, force: true });
  removeFiles();
  await Promise.all([
    new Reflector(client, DEPLOYMENTS, deployments, { namespace }).run(signal),
    new Reflector(client, SECRETS, secrets, { namespace }).run(signal),
  ]);
  await Promise.all([...pods.values()].map(({ process }) => process?.stop()));
  removeFiles();
}
