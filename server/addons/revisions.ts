import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { AddonObject } from '@/lib/addons/objects';
import type { Rollout } from '@/lib/addons/records';
import { AppError } from '@/lib/errors';
import type { StoredRecord } from '@/lib/state';
import { Records, secretBytes, secretData } from '../cluster/records';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { sha256 } from '../process/hash';
import { mapAtOnce } from '../process/timing';
import { sizeOfObjects } from './source';

const CHUNK_BYTES = 512 * 1024;

const CHUNK_FORMAT: StoredRecord<{ chunk: Buffer }> = {
  record: 'addon-revision',
  version: '1',
  isSecret: true,
  schema: z.object({ chunk: secretBytes }),
  encode: secretData,
};

type Revision = Rollout['revisions'][number];

const chunksOf = ({ id, chunks }: Revision): string[] => Array.from({ length: chunks }, (_, index) => `${id}-${index}`);

/** The objects of an add-on as they were read at one time. A revision never changes, and its id comes from its content. */
export class Revisions {
  private readonly records: Records<{ chunk: Buffer }>;
  private readonly cache = new LRUCache<string, AddonObject[], Revision>({
    maxSize: 64 * 2 ** 20,
    sizeCalculation: sizeOfObjects,
    ignoreFetchAbort: true,
    fetchMethod: (_, __, { context }) => this.read(context),
  });

  constructor(client: KubeClient) {
    this.records = new Records(client, CHUNK_FORMAT);
  }

  /** `announce` is called before anything is stored, so that no crash leaves a revision that nothing lists. */
  async store(objects: AddonObject[], announce: (revision: Revision) => Promise<unknown>): Promise<string> {
    const text = JSON.stringify(objects);
    const packed = await promisify(gzip)(text);
    const revision = { id: sha256(text).slice(0, 16), chunks: Math.ceil(packed.length / CHUNK_BYTES) };
    await announce(revision);
    await mapAtOnce(4, [...chunksOf(revision).entries()], async ([index, id]) => {
      const chunk = packed.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES);
      await this.records.create(id, { chunk }).catch(ignoring(409));
    });
    this.cache.set(revision.id, objects);
    return revision.id;
  }

  /** Empty for a revision that the rollout does not list. */
  async objectsOf(rollout: Rollout | undefined, id: string | undefined): Promise<AddonObject[]> {
    const revision = rollout?.revisions.find((each) => each.id === id);
    return revision ? this.cache.forceFetch(revision.id, { context: revision }) : [];
  }

  async remove(revision: Revision): Promise<void> {
    for (const id of chunksOf(revision)) await this.records.remove(id);
    this.cache.delete(revision.id);
  }

  private async read(revision: Revision): Promise<AddonObject[]> {
    const chunks = await mapAtOnce(4, chunksOf(revision), async (id) => {
      const found = await this.records.read(id);
      if (found) return found.chunk;
      const wayOn = 'A platform admin can resume its rollout, which reads the manifests again.';
      throw new AppError('NotFound', `Planedeck's stored copy of the add-on is missing. ${wayOn}`);
    });
    return JSON.parse((await promisify(gunzip)(Buffer.concat(chunks))).toString()) as AddonObject[];
  }
}
