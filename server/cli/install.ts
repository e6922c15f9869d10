import type { Command } from 'commander';
import { MUTATING_WEBHOOKS } from '@/lib/admission/configuration';
import { AppError, isAppError } from '@/lib/errors';
import { ownCrds } from '@/lib/install/crds';
import { PLANEDECK_ROLES } from '@/lib/install/roles';
import { objectYaml } from '@/lib/kube/manifest';
import type { KubeObject } from '@/lib/kube/object';
import { typeMeta } from '@/lib/kube/resources';
import { kplaneCrds, type CrdState } from '@/lib/schemas/crd';
import {
  applyConfinement,
  applyRoles,
  CONFINEMENT,
  confinementToWrite,
  createCrds,
  installOwnCrds,
  missingKplaneCrds,
  outdatedRegistration,
  readOwnCrds,
} from '../installation/install';
import type { KubeClient } from '../kube/client';
import type { ClusterOptions } from '../kube/clients';
import { isKubeError, retryOnConflict } from '../kube/errors';
import { connectTo } from './connect';
import { clusterFlags, flag, newCommand } from './options';
import { note, printResult, say } from './output';

type Options = ClusterOptions & { print?: boolean; crdsOnly?: boolean; output?: 'json' };

const OUTCOMES: Record<CrdState, string> = {
  missing: 'created',
  outdated: 'upgraded',
  current: 'is up to date',
  newer: 'is from a later release of Planedeck, and was left as it is',
};

export function installCommand(): Command {
  const description =
    "install or upgrade Planedeck's ClusterRoles, CRDs and namespaces, upgrade its webhook's registration, and add kplane's CRDs if they are missing, without ever changing them";
  return newCommand('install', description, [
    ...clusterFlags(),
    flag('--crds-only', "only Planedeck's own CRDs, for an installation whose roles Helm manages"),
    flag('--print', 'print the YAML instead of applying it'),
  ]).action((options: Options) =>
    (options.print ? print(options) : install(options)).catch((error: unknown) => {
      throw isKubeError(error, 403)
        ? new AppError('Forbidden', `Run install as a cluster admin: ${error.message.split('\n')[0]}`)
        : error;
    }),
  );
}

async function install(options: Options): Promise<void> {
  const { self } = await connectTo(options, say);
  const messages: string[] = [];
  const report = (line: string): void => {
    messages.push(line);
    say(line);
  };
  if (!options.crdsOnly) {
    const crds = await missingKplaneCrds(self);
    await applyRoles(self);
    for (const { metadata } of PLANEDECK_ROLES) report(`clusterrole/${metadata.name} applied`);
    await applyConfinement(self, report);
    await createCrds(self, crds);
    for (const { metadata } of crds) report(`customresourcedefinition/${metadata.name} created`);
    if (crds.length === 0) report("kplane's CRDs are all there, and were left as they are.");
    await retryOnConflict(async () => {
      const registration = await outdatedRegistration(self, report);
      if (!registration) return;
      await self.update(MUTATING_WEBHOOKS, registration);
      report(`mutatingwebhookconfiguration/${registration.metadata.name} upgraded`);
    });
  }
  for (const { crd, state } of await installOwnCrds(self))
    report(`customresourcedefinition/${crd.metadata.name} ${OUTCOMES[state]}`);
  printResult({ messages });
}

async function print(options: Options): Promise<void> {
  const cluster = await connectTo(options, note).catch((error: unknown) => {
    if (options.kubeconfig || !isAppError(error, 'NotFound')) throw error;
    note('There is no kubeconfig, so every CRD is printed. Leave out those that your cluster already has.');
  });
  const objects: KubeObject[] = cluster ? await ownCrdsToWrite(cluster.self) : ownCrds();
  if (!options.crdsOnly) {
    objects.unshift(...(cluster ? await missingKplaneCrds(cluster.self) : kplaneCrds('Namespaced')));
    objects.push(...PLANEDECK_ROLES, ...(cluster ? await registrationToWrite(cluster.self) : []));
    objects.push(...(cluster ? await confinementToPrint(cluster.self) : CONFINEMENT));
  }
  if (options.output) printResult({ apiVersion: 'v1', kind: 'List', items: objects });
  else if (objects.length === 0) note("Planedeck's CRDs need no change, so nothing is printed.");
  else say(objects.map(objectYaml).join('---\n').trimEnd());
}

function confinementToPrint(client: KubeClient): Promise<KubeObject[]> {
  return confinementToWrite(client, note).catch((error: unknown) => {
    if (!isKubeError(error, 403)) throw error;
    note('You may not read namespaces, so those for controllers and pipelines are not printed.');
    return [];
  });
}

async function registrationToWrite(client: KubeClient): Promise<KubeObject[]> {
  const registration = await outdatedRegistration(client, note).catch((error: unknown) => {
    if (!isKubeError(error, 403)) throw error;
    note("You may not read the webhook's registration, so any upgrade that it needs is not printed.");
  });
  if (!registration) return [];
  const { name, labels, annotations } = registration.metadata;
  return [{ ...typeMeta(MUTATING_WEBHOOKS), ...registration, metadata: { name, labels, annotations } }];
}

async function ownCrdsToWrite(client: KubeClient): Promise<KubeObject[]> {
  return (await readOwnCrds(client))
    .filter(({ state }) => state === 'missing' || state === 'outdated')
    .map(({ crd }) => ({ ...crd, metadata: { name: crd.metadata.name, annotations: crd.metadata.annotations } }));
}
