import type { MigrationNotice } from './api';
import { isUnderWay } from './phase';

interface Knowledge {
  stale: boolean;
  migration: Pick<MigrationNotice, 'kind' | 'phase'> | null;
}

/** Why an empty list would not prove that the fleet has none, if there is a reason. */
export function fleetDoubt({ stale, migration }: Knowledge): string | undefined {
  if (migration?.kind === 'scope' && isUnderWay(migration))
    return 'A migration is unfinished. Until it ends, control planes and their findings may be missing from lists, though they are still being served.';
  if (stale)
    return 'Planedeck has lost its watch on the API server, so it may have missed changes. This page catches up by itself.';
  return undefined;
}
