import { randomBytes } from 'node:crypto';
import {
  MUTATING_WEBHOOKS,
  WEBHOOK_CONFIGURATION,
  withVouching,
  type WebhookConfiguration,
} from '@/lib/admission/configuration';
import { AppError } from '@/lib/errors';
import {
  controllersNamespace,
  controllersPolicy,
  isControllersNamespace,
  isPipelinesNamespace,
  NETWORK_POLICIES,
  pipelinesNamespace,
} from '@/lib/install/confinement';
import { ownCrds } from '@/lib/install/crds';
import { PLANEDECK_ROLES } from '@/lib/install/roles';
import type { CustomResourceDefinition } from '@/lib/kube/core';
import type { KubeObject } from '@/lib/kube/object';
import { CLUSTER_ROLES, CRDS, NAMESPACES, qualifiedName } from '@/lib/kube/resources';
import { crdState, kplaneCrds, upgradedCrd, type CrdState } from '@/lib/schemas/crd';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { CONTROLLERS_NAMESPACE, PIPELINES_NAMESPACE } from '@/lib/state';
import type { KubeClient } from '../kube/client';
import { ignoring, retryOnConflict } from '../kube/errors';
import { findUnderWay } from '../migration/storage';
import { waitUntil } from '../process/timing';

/** Those of kplane's CRDs that the cluster lacks, in the scope of its ControlPlane CRD if it has that. */
export async function missingKplaneCrds(client: KubeClient): Promise<CustomResourceDefinition[]> {
  const scope = (await client.get(CRDS, { name: qualifiedName(CONTROL_PLANES) }))?.spec.scope ?? 'Namespaced';
  const wanted = kplaneCrds(scope);
  const present = await Promise.all(wanted.map(({ metadata }) => client.get(CRDS, metadata)));
  const missing = wanted.filter((_, index) => !present[index]);
  // The migration builds them from the ones that were installed. Planedeck's own would prune any field that it lacks.
  const migration = missing.length > 0 && (await findUnderWay(client));
  if (migration) {
    throw new AppError(
      'MigrationInProgress',
      `The migration ${migration.id} is replacing the CRDs. Finish it with "planedeck migrate run", or roll it back.`,
    );
  }
  return missing;
}

export interface OwnCrd {
  /** As it was found. */
  state: CrdState;
  /** What to write, if it is missing or outdated. */
  crd: CustomResourceDefinition;
}

export function readOwnCrds(client: KubeClient): Promise<OwnCrd[]> {
  return Promise.all(ownCrds().map((wanted) => readOwnCrd(client, wanted)));
}

async function readOwnCrd(client: KubeClient, wanted: CustomResourceDefinition): Promise<OwnCrd> {
  const installed = await client.get(CRDS, wanted.metadata);
  return { state: crdState(installed, wanted), crd: installed ? upgradedCrd(installed, wanted) : wanted };
}

/** Creates or upgrades Planedeck's own CRDs. The write is conditional, so a later release's cannot be overwritten. */
export function installOwnCrds(client: KubeClient): Promise<OwnCrd[]> {
  const install = async (wanted: CustomResourceDefinition): Promise<OwnCrd> => {
    const found = await readOwnCrd(client, wanted);
    if (found.state === 'missing') await createCrds(client, [found.crd]);
    if (found.state === 'outdated') await client.update(CRDS, found.crd);
    return found;
  };
  return Promise.all(ownCrds().map((wanted) => retryOnConflict(() => install(wanted))));
}

/** Only ever creates, so an existing CRD cannot be altered. Resolves once discovery lists them all. */
export async function createCrds(client: KubeClient, crds: CustomResourceDefinition[]): Promise<void> {
  await Promise.all(
    crds.map(async (crd) => {
      const { group, names, versions } = crd.spec;
      await client.create(CRDS, crd).catch(ignoring(409));
      const served = { group, ...names, version: versions.find((version) => version.served)?.name ?? '' };
      await waitUntil(`${crd.metadata.name} to be served`, async () => (await client.scopeOf(served)) !== undefined);
    }),
  );
}

export async function applyRoles(client: KubeClient): Promise<void> {
  await Promise.all(PLANEDECK_ROLES.map((role) => client.apply(CLUSTER_ROLES, role)));
}

/** Planedeck's further namespaces, each with what is written for it and what someone else's would put at risk. */
const CONFINED = [
  {
    name: CONTROLLERS_NAMESPACE,
    objects: [controllersNamespace, controllersPolicy],
    isOwn: isControllersNamespace,
    hazard: 'Run no controllers in it, since whoever can read its Secrets could reach their control planes.',
  },
  {
    name: PIPELINES_NAMESPACE,
    objects: [pipelinesNamespace],
    isOwn: isPipelinesNamespace,
    hazard: 'Pipelines stay off, since whoever can make tokens there could act as any of them.',
  },
];

export const CONFINEMENT: KubeObject[] = CONFINED.flatMap(({ objects }) => objects);

/** The controllers' and the pipelines' namespaces, without one that is Helm's or someone else's. */
export async function confinementToWrite(client: KubeClient, say: (line: string) => void): Promise<KubeObject[]> {
  const toWrite: KubeObject[] = [];
  for (const { name, objects, isOwn, hazard } of CONFINED) {
    const found = await client.get(NAMESPACES, { name });
    if (found?.metadata.annotations?.['meta.helm.sh/release-name']) continue;
    if (!found || isOwn(found)) toWrite.push(...objects);
    else
      say(`The namespace ${name} exists, and Planedeck did not make it. ${hazard} Delete it, and run install again.`);
  }
  return toWrite;
}

export async function applyConfinement(client: KubeClient, say: (line: string) => void): Promise<void> {
  for (const object of await confinementToWrite(client, say)) {
    await client.apply(object.kind === NAMESPACES.kind ? NAMESPACES : NETWORK_POLICIES, object);
    say(`${object.kind?.toLowerCase()}/${object.metadata.name} applied`);
  }
}

export const newWebhookSecret = (): string => randomBytes(24).toString('hex');

/**
 * The registration as it has to become, if there is one and it lacks the webhook by which the API server is known. One
 * of Helm's is left to Helm, whose later upgrades would conflict with fields that something else had written.
 */
export async function outdatedRegistration(
  client: KubeClient,
  say: (line: string) => void,
): Promise<WebhookConfiguration | undefined> {
  const registered = await client.get(MUTATING_WEBHOOKS, { name: WEBHOOK_CONFIGURATION });
  const upgraded = registered && withVouching(registered, newWebhookSecret());
  const release = upgraded?.metadata.annotations?.['meta.helm.sh/release-name'];
  if (!release) return upgraded;
  say(`The webhook's registration is out of date. Upgrade the Helm release ${release}, which it belongs to.`);
  return undefined;
}
