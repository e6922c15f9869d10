import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { checkAddonSize } from '@/lib/addons/limits';
import type { AddonObject } from '@/lib/addons/objects';
import { readAddon, sizeOf, type AddonSource } from '@/lib/addons/read';
import { AppError } from '@/lib/errors';
import { MANAGED_BY } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import type { Addon } from '@/lib/schemas/addon';
import { RECORD_LABEL, STATE_NAMESPACE } from '@/lib/state';
import { readAddonInWorker } from '../import/read-in-worker';
import type { KubeClient } from '../kube/client';
import { createWithNamespace } from '../kube/create';
import { sha256 } from '../process/hash';
import { mapAtOnce } from '../process/timing';

/** Marks the ConfigMaps that Planedeck made from a large add-on, which it removes once no add-on names them. */
export const PART_LABEL = 'planedeck.dev/addon-part';
/** Keys with this ending that follow one another are pieces of one file. */
const PART_ENDING = '.part';
/** Every replica caches each Addon, and kubectl copies one into an annotation of at most 256 KiB. */
const INLINE_BYTES = 100_000;
const PART_BYTES = 900_000;
/** Reading this much takes less time than starting a worker. */
const SMALL_BYTES = 16_000;

export const sizeOfObjects = (objects: AddonObject[]): number =>
  objects.reduce((sum, { json }) => sum + json.length, 1);

/** Reads and writes the manifests of add-ons, wherever they are kept. */
export class Sources {
  /** A preview, its write and the leader all ask for the same text. */
  private readonly parsed = new LRUCache<string, AddonObject[]>({
    maxSize: 32 * 2 ** 20,
    sizeCalculation: sizeOfObjects,
    ttl: 10 * 60_000,
    ttlAutopurge: true,
  });

  constructor(private readonly client: KubeClient) {}

  async fetch({ metadata, spec }: Addon): Promise<AddonSource> {
    const source: AddonSource = { name: metadata.name, files: [] };
    const { files } = source;
    if (spec.manifests) files.push({ bytes: Buffer.from(spec.manifests) });
    let isInParts = false;
    for (const name of spec.configMaps ?? []) {
      const found = await this.client.get(CONFIG_MAPS, { namespace: STATE_NAMESPACE, name });
      if (!found || found.metadata.labels?.[RECORD_LABEL])
        throw new AppError('Invalid', `There is no ConfigMap ${name} with manifests in ${STATE_NAMESPACE}. Create it.`);
      const { data = {}, binaryData = {} } = found;
      for (const key of Object.keys({ ...data, ...binaryData }).sort()) {
        const text = data[key];
        const bytes = text === undefined ? Buffer.from(binaryData[key] ?? '', 'base64') : Buffer.from(text);
        const start = isInParts && key.endsWith(PART_ENDING) ? files.pop() : undefined;
        isInParts = key.endsWith(PART_ENDING);
        files.push(
          start
            ? { ...start, bytes: Buffer.concat([start.bytes, bytes]) }
            : { place: `ConfigMap ${name}, key ${key}`, bytes },
        );
      }
      checkAddonSize(sizeOf(source));
    }
    return source;
  }

  async parse(source: AddonSource, signal?: AbortSignal): Promise<AddonObject[]> {
    checkAddonSize(sizeOf(source));
    const key = [source.name, ...source.files.map(({ bytes }) => sha256(bytes))].join();
    const objects =
      this.parsed.get(key) ??
      (sizeOf(source) <= SMALL_BYTES ? readAddon(source) : await readAddonInWorker(source, signal));
    this.parsed.set(key, objects);
    return objects;
  }

  /** The part of a spec that holds this text. New ConfigMaps are made each time, so the Addon changes in one step. */
  async store(name: string, text: string): Promise<Pick<Addon['spec'], 'manifests' | 'configMaps'>> {
    const bytes = Buffer.from(text);
    if (bytes.length <= INLINE_BYTES) return { manifests: text, configMaps: undefined };
    const prefix = `addon-${name}-${randomBytes(4).toString('hex')}`;
    const indexes = Array.from({ length: Math.ceil(bytes.length / PART_BYTES) }, (_, index) => index);
    const configMaps = await mapAtOnce(4, indexes, async (index) => {
      const labels = { ...MANAGED_BY, [PART_LABEL]: name };
      const metadata = { namespace: STATE_NAMESPACE, name: `${prefix}-${index + 1}`, labels };
      const piece = bytes.subarray(index * PART_BYTES, (index + 1) * PART_BYTES).toString('base64');
      const binaryData = { [`manifests${PART_ENDING}`]: piece };
      await createWithNamespace(this.client, CONFIG_MAPS, { metadata, immutable: true, binaryData });
      return metadata.name;
    });
    return { manifests: undefined, configMaps };
  }
}
