import type { Fleet } from '../../fleet/fleet';
import { compareText } from '../../kube/object';
import type { ControlPlaneClass } from '../../schemas/kplane';
import { findingOf, type Finding } from '../finding';

export function missingAddons({ addons = [] }: ControlPlaneClass['spec'], fleet: Fleet): string[] {
  return fleet.knowsAddons() ? addons.filter((name) => !fleet.addons.get({ name })) : [];
}

export const addonFindings = (fleet: Fleet): Finding[] => [...classFindings(fleet), ...rolloutFindings(fleet)];

/** The leader writes each rollout's phase into the Addon's status. */
function rolloutFindings(fleet: Fleet): Finding[] {
  const findings = [...fleet.addons.values()].flatMap(({ metadata: { name, generation }, status = {} }) => {
    const { phase = '', message = '', observedGeneration } = status;
    if (observedGeneration !== generation || !['Stopped', 'Invalid'].includes(phase)) return [];
    return findingOf({ kind: 'Addon', namespace: '', name }, { code: 'AddonStopped', message });
  });
  return findings.sort((a, b) => compareText(a.name, b.name));
}

/** One for each class, however many control planes it has. */
function classFindings(fleet: Fleet): Finding[] {
  const findings = [...fleet.classes.values()].flatMap(({ metadata: { name }, spec }) => {
    const missing = missingAddons(spec, fleet).map((addon) => `"${addon}"`);
    if (missing.length === 0) return [];
    const message = `The class names ${missing.length > 1 ? 'add-ons that do' : 'an add-on that does'} not exist: ${missing.join(', ')}.`;
    return findingOf({ kind: 'ControlPlaneClass', namespace: '', name }, { code: 'AddonMissing', message });
  });
  return findings.sort((a, b) => compareText(a.name, b.name));
}
