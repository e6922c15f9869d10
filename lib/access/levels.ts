import type { Ref } from '../kube/object';
import { contentsPermission, kubeconfigPermission, type Permission } from '../rbac/permissions';

/** What someone may do inside a control plane, least first. */
export const LEVELS = ['view', 'admin'] as const;
export type Level = (typeof LEVELS)[number];

/** Each text follows "can". */
export const LEVEL_ALLOWS: Record<Level, string> = {
  view: 'read everything inside the control plane except Secrets, but not write or exec',
  admin: 'do anything inside the control plane',
};

export const describeLevel = (level: Level): string => `The level ${level} can ${LEVEL_ALLOWS[level]}.`;

const HOUR = 3600;
/** In seconds. */
export const LIFETIMES = {
  personal: { usual: 12 * HOUR, most: 24 * HOUR },
  named: { usual: 90 * 24 * HOUR, most: 365 * 24 * HOUR },
};

/** On one control plane: all its named tokens, and one person's own. */
export const TOKEN_CAPS = { named: 20, personal: 50 };

/** Any one of these gives the level. The first is the least that does. */
export function permissionsFor(level: Level, at: Partial<Ref>): [Permission, ...Permission[]] {
  return level === 'admin' ? [kubeconfigPermission(at)] : [contentsPermission(at), kubeconfigPermission(at)];
}

/** Stands for the maker of a credential that was found inside a control plane, or that another tenant's member made. */
export const UNKNOWN_MAKER = 'system:unknown';
