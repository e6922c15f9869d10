import { isEventType, isStored } from '@/lib/explore/types';
import { CRDS, qualifiedName, type Resource } from '@/lib/kube/resources';
import type { ApiType } from '@/lib/mapper/type';
import type { TypeSize } from '@/lib/meter/api';
import type { Content } from '@/lib/snapshots/contents';
import type { KubeClient } from '../kube/client';
import { mapAtOnce } from '../process/timing';
import type { Visit } from '../shared-server/explorer';
import { listUnparsed, reasonOf } from './pages';
import { storedVersionOf } from './take';

/** Each holds up to two pages in memory. */
const TYPES_AT_ONCE = 3;

/** Events take room until they expire. Two APIs serve the same ones. */
const takesRoom = (type: ApiType): boolean => isStored(type) || (isEventType(type) && type.group === '');

/** Lists all that a control plane keeps on the shared server. An extension API server has storage of its own. */
export async function measureInside({ client, mapper }: Visit): Promise<TypeSize[]> {
  /** By CRD, the version that its objects are stored in, which is read without a conversion webhook. */
  const storedVersions = new Map<string, string | undefined>();
  const ofCrds = await sizeOf(client, CRDS, (text) => {
    const crd = JSON.parse(text) as Content;
    storedVersions.set(crd.metadata.name, storedVersionOf(crd));
  });

  const served = await mapper();
  const types = new Map<string, Resource | undefined>([...storedVersions.keys()].map((name) => [name, undefined]));
  for (const type of served.preferred()) {
    const name = qualifiedName(type);
    if (storedVersions.has(name)) types.set(name, served.find({ ...type, version: storedVersions.get(name) }) ?? type);
    else if (type.origin === 'builtin' && takesRoom(type) && name !== ofCrds.type) types.set(name, type);
  }

  const sizes = await mapAtOnce(TYPES_AT_ONCE, [...types], async ([name, type]): Promise<TypeSize> => {
    const unlisted = { type: name, objects: null, bytes: null, unlisted: true };
    if (!type) return unlisted;
    // `reasonOf` throws if the whole control plane is at fault.
    return sizeOf(client, type).catch((error: unknown) => reasonOf(client, name, error).then(() => unlisted));
  });
  return [ofCrds, ...sizes].filter(({ type, objects }) => objects !== 0 || storedVersions.has(type));
}

async function sizeOf(client: KubeClient, type: Resource, each?: (text: string) => void): Promise<TypeSize> {
  let [objects, bytes] = [0, 0];
  for await (const { items } of listUnparsed(client, type))
    for (const { text } of items) {
      objects++;
      bytes += Buffer.byteLength(text);
      each?.(text);
    }
  return { type: qualifiedName(type), objects, bytes, unlisted: false };
}
