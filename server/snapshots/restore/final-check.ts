import { keyOf, type KubeObject, type Ref } from '@/lib/kube/object';
import { qualifiedName } from '@/lib/kube/resources';
import { isKubeError } from '../../kube/errors';
import { mapAtOnce } from '../../process/timing';
import type { SavedType } from '../file';
import { listPages } from '../pages';
import type { Outcomes } from './outcomes';
import type { Requests } from './requests';

const LISTS_AT_ONCE = 6;
const PAGE_SIZE = 500;

/**
 * Finds the objects that must be compared with the snapshot again at the end. Each was compared when it was read or
 * written, so it is enough to list the metadata and see whose resourceVersion has moved.
 */
export class FinalCheck {
  private readonly expected = new Map<string, { type: SavedType; versions: Map<string, string | undefined> }>();

  constructor(
    private readonly requests: Requests,
    private readonly outcomes: Outcomes,
  ) {}

  /** The object was as it should be at this resourceVersion. Without one, it is always compared again. */
  expect(type: SavedType, ref: Ref, resourceVersion: string | undefined): void {
    const entry = this.expected.get(qualifiedName(type)) ?? { type, versions: new Map() };
    this.expected.set(qualifiedName(type), entry);
    entry.versions.set(keyOf(ref), resourceVersion);
  }

  /** The objects that have been written or deleted since, as `describeItem` gives them. Each is then expected no longer. */
  async doubts(): Promise<Set<string>> {
    const expected = [...this.expected];
    this.expected.clear();
    const doubts = new Set<string>();
    await mapAtOnce(LISTS_AT_ONCE, expected, async ([name, { type, versions }]) => {
      const see = ({ metadata }: KubeObject): KubeObject => {
        if (versions.get(keyOf(metadata)) === metadata.resourceVersion) versions.delete(keyOf(metadata));
        return { metadata: { name: '' } };
      };
      try {
        await this.requests.retrying(`LIST ${name}`, () => this.list(type, see));
      } catch (error) {
        if (!isKubeError(error, 404)) {
          const reason = await this.requests.explain(name, error);
          return this.outcomes.skip({ type: name }, `The result could not be checked. ${reason}`);
        }
      }
      for (const key of versions.keys()) doubts.add(`${name} ${key}`);
    });
    return doubts;
  }

  private async list(type: SavedType, each: (object: KubeObject) => KubeObject): Promise<void> {
    const { client } = this.requests;
    try {
      await client.list(type, { metadataOnly: true }, { pageSize: PAGE_SIZE, each });
    } catch (error) {
      // Annotations can be large, and an extension server may not offer metadata alone.
      if (!isKubeError(error, 406, 413)) throw error;
      for await (const { items } of listPages(client, type)) items.forEach(each);
    }
  }
}
