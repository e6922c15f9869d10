import { compareText, keyOf, type Ref } from '../kube/object';
import type { ControlPlane } from '../schemas/kplane';
import { isVisible, type Visibility } from './query';

const USERS_NAMED = 50;

export interface Usage<User = Ref> {
  /** Counts only what the caller may list. */
  total: number;
  items: User[];
}

export function visibleAmong(users: ControlPlane[], visibility: Visibility): ControlPlane[] {
  return users.filter(({ metadata }) => isVisible(visibility, metadata.namespace));
}

/** The count, and the first few by name. */
export function usageOf<User extends Ref>(users: User[]): Usage<User> {
  return {
    total: users.length,
    items: users.toSorted((a, b) => compareText(keyOf(a), keyOf(b))).slice(0, USERS_NAMED),
  };
}

export function visibleUsage(users: ControlPlane[], visibility: Visibility): Usage {
  return usageOf(visibleAmong(users, visibility).map(({ metadata: { namespace, name } }) => ({ namespace, name })));
}
