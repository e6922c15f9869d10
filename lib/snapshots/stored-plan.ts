import { EFFECT_TYPES, type Plan, type PlanEntry } from '../plan/api';

/** A journal is a ConfigMap, and is written every second while its job runs. */
export const MOST_PLAN_CHARACTERS = 64 * 1024;
const MOST_ENTRIES_OF_A_TYPE = 60;

/** A plan that is small enough for a journal. It names fewer things, but counts them all and confirms the same. */
export function storedPlan(plan: Plan): Plan {
  for (let names = 1024, entries = MOST_ENTRIES_OF_A_TYPE; ; names > 1 ? (names /= 2) : (entries >>= 1)) {
    const effects = EFFECT_TYPES.flatMap((type) => {
      const all = plan.effects.filter((entry) => entry.type === type);
      return all.length > entries + 1 ? [...all.slice(0, entries), merged(type, all.slice(entries))] : all;
    }).map((entry) => ({ ...entry, names: entry.names.slice(0, names) }));
    if (JSON.stringify(effects).length <= MOST_PLAN_CHARACTERS || entries === 0) return { ...plan, effects };
  }
}

function merged(type: PlanEntry['type'], entries: PlanEntry[]): PlanEntry {
  const count = entries.reduce((sum, entry) => sum + entry.count, 0);
  if (type === 'erased') return { type, what: 'other object', count, names: entries.flatMap(({ names }) => names) };
  const note = `There are ${count} more such changes of access, which are too many to list.`;
  return { type, what: 'control plane', access: 'a role', count: 1, names: entries[0]?.names ?? [], note };
}
