import type { CrdState } from '../schemas/upgrade';
import type { Check } from './api';

const INSTALL = 'Run "planedeck install --crds-only" from this release, as a cluster admin. It keeps every object.';

/** By the CRD's name. */
export type OwnCrdStates = Record<string, CrdState | 'unreadable'>;

export function ownCrdsCheck(states: OwnCrdStates): Check {
  const those = (state: OwnCrdStates[string]): string =>
    Object.keys(states)
      .filter((name) => states[name] === state)
      .join(', ');
  const check = { id: 'own-crds', title: "Planedeck's CRDs" } as const;
  const faults = [
    those('missing') && `Not installed, so their objects cannot be used: ${those('missing')}.`,
    those('outdated') && `Out of date, so objects with newer fields are refused: ${those('outdated')}.`,
  ].filter(Boolean);

  if (faults.length > 0) return { ...check, level: 'warning', summary: faults.join(' '), remedy: INSTALL };
  if (those('unreadable')) {
    const summary = `Cannot be read, so may be out of date: ${those('unreadable')}.`;
    return { ...check, level: 'warning', summary, remedy: 'Grant the permissions that are missing.' };
  }
  const newer = those('newer') && `From a later release of Planedeck, and left as they are: ${those('newer')}.`;
  return { ...check, level: 'ok', summary: newer || 'They are up to date.' };
}
