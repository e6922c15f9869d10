import type { Deployment, Lease } from '@/lib/kube/core';
import { leaseMillis } from '@/lib/kube/lease';
import { keyOf } from '@/lib/kube/object';
import { DEPLOYMENTS, resource } from '@/lib/kube/resources';
import { describeOperator, type Operator } from '@/lib/migration/operator';
import type { KubeClient } from '../../kube/client';
import { retryOnConflict } from '../../kube/errors';
import { refusal } from '../errors';
import { listAll } from '../reads';
import type { Run } from '../run';
import { readOperatorLeases, readOperators } from '../survey';

const PODS = resource('v1', 'Pod', 'pods');
const PODS_GONE_WITHIN_MS = 180_000;
/** A last renewal may still be on its way when the pods have gone. */
const LAST_RENEWAL_WITHIN_MS = 5_000;
/** No two clocks in a working cluster are this far apart. */
const CLOCK_SKEW_MS = 5 * 60_000;

export async function stopOperator(run: Run): Promise<void> {
  const { client } = run;
  for (const deployment of await readOperators(client)) {
    const found = describeOperator(deployment);
    if (found.replicas > 0) await scale(client, { ...found, replicas: 0 });
    const isGone = await run.waitFor(async () => !(await hasPods(client, deployment)), PODS_GONE_WITHIN_MS);
    if (!isGone) throw refusal(`The pods of the operator ${keyOf(found)} do not stop.`);
  }
  await awaitLeases(run);
}

async function hasPods(client: KubeClient, { metadata, spec }: Deployment): Promise<boolean> {
  // A terminating pod is no longer counted in the status, and may still be reconciling.
  const labelSelector = Object.entries(spec.selector.matchLabels ?? {})
    .map((pair) => pair.join('='))
    .join(',');
  const selection = {
    namespace: metadata.namespace,
    labelSelector,
    fieldSelector: 'status.phase!=Failed,status.phase!=Succeeded',
  };
  const pods = labelSelector ? await listAll(client, PODS, { ...selection, metadataOnly: true }) : [];
  return pods.length > 0 || Boolean((await client.get(DEPLOYMENTS, metadata))?.status?.replicas);
}

const renewalOf = ({ metadata, spec }: Lease): string => `${keyOf(metadata)} ${spec?.renewTime}`;

/** An operator can run outside its Deployment, and only its Lease gives that away. */
async function awaitLeases(run: Run): Promise<void> {
  const began = Date.now();
  const firstSeen = new Map<string, number>();
  const mayBeHeld = (lease: Lease): boolean => {
    const renewal = renewalOf(lease);
    if (!lease.spec?.holderIdentity || run.journal.expiredLeases.includes(renewal)) return false;
    if (began - Date.parse(lease.spec.renewTime ?? '') > leaseMillis(lease) + CLOCK_SKEW_MS) return false;
    const since = firstSeen.get(renewal) ?? Date.now();
    if (firstSeen.size > 0 && since - began > LAST_RENEWAL_WITHIN_MS) {
      throw refusal(`The operator's Lease ${keyOf(lease.metadata)} is still being renewed. Stop whatever holds it.`);
    }
    firstSeen.set(renewal, since);
    return Date.now() - since < leaseMillis(lease);
  };

  let leases: Lease[] = [];
  await run.waitFor(async () => (leases = await readOperatorLeases(run.client)).filter(mayBeHeld).length === 0);
  run.journal.expiredLeases = leases.map(renewalOf);
}

export async function startOperator(run: Run): Promise<void> {
  const { direction, operator, successor, operatorImage } = run.journal;
  if (!operator) return run.note('No operator was found, so none was started.');
  if (direction === 'forward' && !successor && !operatorImage) {
    return run.note(`The operator ${keyOf(operator)} was left stopped, as its image cannot work with namespaced CRDs.`);
  }
  // Going forward there is a successor only when a rollback was withdrawn, and it is put back as it was.
  const upgraded = successor ?? { ...operator, image: operatorImage ?? '', replicas: Math.max(1, operator.replicas) };
  const started = await scale(run.client, direction === 'back' ? operator : upgraded);
  if (!started) run.note(`The operator ${keyOf(operator)} no longer exists, so it was not started.`);
  run.journal.successor = undefined;
}

/** The image and the replicas change in one write, so no pod ever starts with the wrong image. */
export function scale(client: KubeClient, wanted: Operator): Promise<boolean> {
  return retryOnConflict(async () => {
    const deployment = await client.get(DEPLOYMENTS, wanted);
    if (!deployment) return false;
    const container = deployment.spec.template.spec.containers.find(({ name }) => name === wanted.container);
    if (!container) throw refusal(`The operator ${keyOf(wanted)} no longer has the container "${wanted.container}".`);
    container.image = wanted.image;
    deployment.spec.replicas = wanted.replicas;
    await client.update(DEPLOYMENTS, deployment);
    return true;
  });
}
