import { Command } from 'commander';
import { AppError, isAppError } from '@/lib/errors';
import type { KubeObject } from '@/lib/kube/object';
import { objectYaml } from '@/lib/kube/manifest';
import { PLANEDECK_ROLES } from '@/lib/rbac/roles';
import { blueprintCrds, kplaneCrds } from '@/lib/schemas/crd';
import { applyRoles, createCrds, missingCrds } from '../install';
import type { ClusterOptions } from '../kube/cluster';
import { isKubeError } from '../kube/errors';
import { connectTo } from './connect';
import { flag, withClusterFlags } from './options';
import { note, say } from './output';

type Options = ClusterOptions & { print?: boolean };

export function installCommand(): Command {
  return withClusterFlags(
    new Command('install').description(
      "add Planedeck's ClusterRoles and any missing CRD; existing CRDs are never altered",
    ),
  )
    .addOption(flag('--print', 'print the YAML instead of applying it'))
    .action((options: Options) =>
      (options.print ? print(options) : install(options)).catch((error: unknown) => {
        throw isKubeError(error, 403)
          ? new AppError('Forbidden', `Run install as a cluster admin: ${error.message.split('\n')[0]}`)
          : error;
      }),
    );
}

async function install(options: Options): Promise<void> {
  const { self } = await connectTo(options, say);
  const crds = await missingCrds(self);
  await applyRoles(self);
  for (const { metadata } of PLANEDECK_ROLES) say(`clusterrole/${metadata.name} applied`);
  await createCrds(self, crds);
  for (const { metadata } of crds) say(`customresourcedefinition/${metadata.name} created`);
  if (crds.length === 0) say('The CRDs are all there, and were left as they are.');
}

async function print(options: Options): Promise<void> {
  const cluster = await connectTo(options, note).catch((error: unknown) => {
    if (options.kubeconfig || !isAppError(error, 'NotFound')) throw error;
    note('There is no kubeconfig, so every CRD is printed. Leave out those that your cluster already has.');
  });
  const objects: KubeObject[] = [
    ...(cluster ? await missingCrds(cluster.self) : [...kplaneCrds('Namespaced'), ...blueprintCrds()]),
    ...PLANEDECK_ROLES,
  ];
  say(objects.map(objectYaml).join('---\n').trimEnd());
}
