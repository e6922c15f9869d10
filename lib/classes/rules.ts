import { addonEffects, lifeEffects } from '../control-planes/effects';
import type { Fleet } from '../fleet/fleet';
import { isVisible, type Visibility } from '../fleet/query';
import { Trial } from '../fleet/trial';
import { guard } from '../guards/guard';
import { problem, type Problem } from '../guards/problem';
import { hostnameFault } from '../kube/dns';
import { clusterPath } from '../names/cluster-path';
import { managedHostname, NAME, parseTemplate, type Hostname } from '../names/hostname';
import type { Effect } from '../plan/api';
import type { ErrorCode } from '../problems/catalogue';
import { maxIdleOf } from '../schemas/class-limits';
import { effectivePolicy } from '../schemas/control-plane';
import type { ControlPlane, ControlPlaneClass } from '../schemas/kplane';
import { limitsOf } from '../schemas/lifetime';

/** The hostname that a template gives one control plane, or why it can give none. */
export function previewHostname(template: string, sample = { namespace: 'team-a', name: 'dev' }): Hostname {
  const parsed = parseTemplate(template);
  if ('pieces' in parsed && !parsed.pieces.includes(NAME))
    return { fault: 'does not use {{.Name}}, so every control plane would get the same hostname' };
  const hostname = managedHostname(template, clusterPath(sample));
  const fault = 'value' in hostname && hostnameFault(hostname.value);
  return fault ? { fault: `gives a hostname that ${fault}` } : hostname;
}

export interface ClassImpact {
  /** Those that keep their data on deletion now, and would lose it. */
  turnedToDestroy: ControlPlane[];
  /** Those whose hostname would change, appear or go. */
  rehosted: ControlPlane[];
  problems: Problem[];
}

const HARMS: Partial<Record<ErrorCode, [field: string, harm: string]>> = {
  DestroyOnSharedPath: [
    'deletionPolicy',
    'would be set to destroy data that is not theirs alone. Set those to Retain first',
  ],
  HostnameShared: ['gateway', 'would get a hostname that is already in use'],
  ModeNotAllowed: ['modesAllowed', 'have a mode that would no longer be allowed'],
};

/** All that the guards read of a class. */
const bearingOf = ({ spec }: ControlPlaneClass): string =>
  JSON.stringify([spec.deletionPolicy, spec.modesAllowed, spec.gateway?.hostnameTemplate]);

function withClass(fleet: Fleet, itsClass: ControlPlaneClass): Fleet {
  const trial = new Trial(fleet);
  trial.classes.set(itsClass);
  return trial;
}

/** What writing a class does to the control planes that name it, as the guards see it. */
export function classImpact(
  previous: ControlPlaneClass | undefined,
  next: ControlPlaneClass,
  fleet: Fleet,
): ClassImpact {
  const template = next.spec.gateway?.hostnameTemplate;
  const isNew = template !== undefined && template !== previous?.spec.gateway?.hostnameTemplate;
  const sample = isNew ? previewHostname(template) : undefined;
  if (sample && 'fault' in sample) {
    const unusable = problem('HostnameTemplateUnusable', 'gateway', `The hostname template ${sample.fault}.`);
    return { turnedToDestroy: [], rehosted: [], problems: [unusable] };
  }

  const ofLimits = guard({ action: 'writeClass', object: next, previous }, fleet);
  if (ofLimits.length > 0) return { turnedToDestroy: [], rehosted: [], problems: ofLimits };

  const users = previous && bearingOf(previous) === bearingOf(next) ? [] : fleet.usersOfClass(next.metadata.name);
  if (users.length === 0) return { turnedToDestroy: [], rehosted: [], problems: [] };
  const after = withClass(fleet, next);
  const codesIn = (world: Fleet, object: ControlPlane): ErrorCode[] =>
    guard({ action: 'inspect', object }, world).map(({ code }) => code);
  const added = new Set(
    users.flatMap((user) => codesIn(after, user).filter((code) => !codesIn(fleet, user).includes(code))),
  );
  return {
    turnedToDestroy: users.filter(
      (user) =>
        effectivePolicy(user, next).policy === 'Destroy' && effectivePolicy(user, previous).policy !== 'Destroy',
    ),
    rehosted: users.filter((user) => JSON.stringify(fleet.hostnameOf(user)) !== JSON.stringify(after.hostnameOf(user))),
    // The guards' own messages name paths and hostnames, which the right to edit a class does not cover.
    problems: [...added].map((code) => {
      const [field, harm] = HARMS[code] ?? ['gateway', 'would get a hostname that is not valid'];
      return problem(code, field, `Some control planes of this class ${harm}.`);
    }),
  };
}

/** What writing a class does to the lives and the add-ons of the control planes that name it. Those out of sight are not named. */
export function classEffects(
  previous: ControlPlaneClass | undefined,
  next: ControlPlaneClass,
  fleet: Fleet,
  visibility: Visibility,
): Effect[] {
  const bearing = (side?: ControlPlaneClass): string =>
    `${side?.spec.deletionPolicy} ${limitsOf(side).allowDestroy} ${maxIdleOf(side)} ${side?.spec.addons?.join()}`;
  if (bearing(previous) === bearing(next)) return [];
  const [before, fleetAfter] = [previous ? withClass(fleet, previous) : fleet, withClass(fleet, next)];
  let hidden = 0;
  return fleet.usersOfClass(next.metadata.name).flatMap((user) => {
    const effects = [
      ...lifeEffects(user, user, before, { fleetAfter }),
      ...addonEffects(user, user, before, fleetAfter),
    ];
    if (effects.length === 0 || isVisible(visibility, user.metadata.namespace)) return effects;
    const name = `number ${++hidden}`;
    return effects.map((effect) => ({ ...effect, what: 'hidden control plane', name }));
  });
}
