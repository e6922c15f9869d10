import { subjectKey } from '../rbac/subjects';
import type { Effect } from '../plan/api';
import type { Entitlement } from './api';
import { LEVELS } from './levels';

/**
 * Who gains and who loses access to a control plane's contents when they pass from one set of people to another, as in
 * a move or a clone. `name` is the control plane as the plan names it.
 */
export function accessChanges(before: Entitlement[], after: Entitlement[], name: string): Effect[] {
  const beyond = (type: Effect['type'], these: Entitlement[], those: Entitlement[]): Effect[] => {
    const others = highestOf(those);
    return [...highestOf(these)]
      .filter(([key, { level }]) => LEVELS.indexOf(level) > rankOf(others.get(key)))
      .map(([, { subject, level }]) => ({
        type,
        what: 'control plane',
        name,
        who: subject,
        access: `${level} access`,
      }));
  };
  return [...beyond('access-gained', after, before), ...beyond('access-lost', before, after)];
}

const rankOf = (entitlement: Entitlement | undefined): number => (entitlement ? LEVELS.indexOf(entitlement.level) : -1);

function highestOf(entitlements: Entitlement[]): Map<string, Entitlement> {
  const highest = new Map<string, Entitlement>();
  for (const each of entitlements) {
    const key = subjectKey(each.subject);
    if (rankOf(each) > rankOf(highest.get(key))) highest.set(key, each);
  }
  return highest;
}
