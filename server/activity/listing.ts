import type { ActivityFile } from '@/lib/activity/files';
import { groupBy } from '@/lib/group-by';
import { KeyedLimit } from '../process/keyed-limit';
import type { ActivityFiles } from './files';

/** More homes than this are listed together. */
export const FEW_HOMES = 20;
const KEPT_MS = 300_000;

/**
 * The files of the whole fleet, for the pages that poll across it. The leader deletes a record after each write to the
 * store, so the cluster's watches say which homes have to be listed again.
 */
export class FleetListing {
  private known?: { installation: string; at: number; homes: Map<string, ActivityFile[]> };
  private readonly outdated = new Set<string>();
  private readonly turns = new KeyedLimit(1);

  outdate(home: string): void {
    this.outdated.add(home);
  }

  forget(): void {
    this.known = undefined;
  }

  all(files: ActivityFiles): Promise<ActivityFile[]> {
    return this.turns.run('', async () => {
      const { installation } = files;
      const outdated = [...this.outdated];
      this.outdated.clear();
      const isUsable =
        this.known?.installation === installation &&
        Date.now() - this.known.at < KEPT_MS &&
        outdated.length <= 10 * FEW_HOMES;
      const known = (isUsable && this.known) || {
        installation,
        at: Date.now(),
        homes: new Map<string, ActivityFile[]>(),
      };
      // Set before the listing, so that a `forget` in the meantime holds.
      this.known = known;
      try {
        if (isUsable)
          await Promise.all(outdated.map(async (home) => known.homes.set(home, await files.listTwice(home))));
        else known.homes = groupBy(await files.listTwice(), ({ home }) => home);
      } catch (error) {
        this.forget();
        throw error;
      }
      return [...known.homes.values()].flat();
    });
  }
}
