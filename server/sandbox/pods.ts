import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Deployment } from '@/lib/kube/core';
import { CONFIG_MAPS, SECRETS } from '@/lib/kube/resources';
import type { KubeClient } from '../kube/client';

/* What a kubelet does for a pod, for a process whose files are in a folder of its own. */

export type PodSpec = NonNullable<NonNullable<Deployment['spec']>['template']['spec']>;
type Volume = NonNullable<PodSpec['volumes']>[number];
type Files = Record<string, string>;

/** Each file is replaced in one step, since the program may be reading it. */
export function writeFiles(directory: string, files: Files): void {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  for (const [name, text] of Object.entries(files)) {
    const file = join(directory, name);
    writeFileSync(`${file}.new`, text, { mode: 0o600 });
    renameSync(`${file}.new`, file);
  }
}

async function filesOf(client: KubeClient, namespace: string, { name, configMap, secret }: Volume): Promise<Files> {
  const source = await client.get(configMap ? CONFIG_MAPS : SECRETS, {
    namespace,
    name: configMap?.name ?? secret?.secretName ?? '',
  });
  if (!source) throw new Error(`the source of the volume "${name}" does not exist`);
  const decode = (value: string): string => (configMap ? value : Buffer.from(value, 'base64').toString());
  return Object.fromEntries(Object.entries(source.data ?? {}).map(([file, value]) => [file, decode(value)]));
}

/** Writes the ConfigMaps and Secrets that the first container mounts under `root`. `adapt` may change each file's text. */
export async function mountVolumes(
  client: KubeClient,
  namespace: string,
  { containers, volumes = [] }: PodSpec,
  root: string,
  adapt = (text: string): string => text,
): Promise<void> {
  for (const { name, mountPath } of containers[0]?.volumeMounts ?? []) {
    const files = await filesOf(client, namespace, volumes.find((volume) => volume.name === name) ?? { name });
    writeFiles(
      join(root, mountPath),
      Object.fromEntries(Object.entries(files).map(([file, text]) => [file, adapt(text)])),
    );
  }
}

/** The first container's arguments, with each path moved under `root`. */
export function argumentsUnder(root: string, { containers }: PodSpec): string[] {
  return (containers[0]?.args ?? []).map((argument) => argument.replace('=/', () => `=${root}/`));
}
