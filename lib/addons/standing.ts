import { holdsPath } from '../claims/claim';
import type { AddonHold } from '../fleet/status';
import type { FleetView } from '../fleet/view';
import { isMeantFor, type Addon } from '../schemas/addon';
import { pathOf, readyCondition } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { cloningOf } from '../schemas/lifetime';
import type { AddonStanding } from './api';
import type { Installation, Installed, Rollout } from './records';

/** A control plane, with what is known of its add-ons. */
export interface Site {
  controlPlane: ControlPlane;
  path: string;
  /** The add-ons that its class names. It is undefined while the class is missing. */
  named: string[] | undefined;
  installed: Installed | undefined;
  /** It goes by the path's record even without the claim, so that a fleet which awaits a relink does not look down. */
  wasReady: boolean;
  /** Why nothing can be applied to it now. */
  obstacle: string | undefined;
}

/** `record` is the one of its cluster path, which has no content if it cannot be read. */
export function siteOf(controlPlane: ControlPlane, fleet: FleetView, record?: { content?: Installed }): Site {
  const path = pathOf(controlPlane);
  const isHolder = holdsPath(fleet.claims, controlPlane.metadata, path);
  const obstacle = (): string | undefined => {
    if (controlPlane.metadata.deletionTimestamp) return 'The control plane is being deleted.';
    if (readyCondition(controlPlane)?.status !== 'True')
      return "It waits for kplane's operator to set up the control plane.";
    if (!isHolder) return 'The control plane does not hold the claim on its cluster path. See its findings.';
    if (fleet.freezeOf(controlPlane)) return 'It waits until the freeze of the control plane is lifted.';
    if (cloningOf(controlPlane)) return 'It waits until the clone has been filled.';
    if (record && !record.content) return 'Its record of add-ons cannot be read. A platform admin can see Status.';
    return undefined;
  };
  const wasReady = record !== undefined && (record.content?.wasReady ?? true);
  return {
    controlPlane,
    path,
    named: namedFor(controlPlane, fleet),
    installed: isHolder ? record?.content : undefined,
    wasReady,
    obstacle: obstacle(),
  };
}

function namedFor(controlPlane: ControlPlane, fleet: FleetView): Site['named'] {
  const itsClass = fleet.classOf(controlPlane);
  return itsClass || !controlPlane.spec.classRef?.name ? (itsClass?.spec.addons ?? []) : undefined;
}

export function reachedBy(addon: Addon, fleet: FleetView): ControlPlane[] {
  return [...fleet.controlPlanes.values()].filter((each) => isMeantFor(addon, each.metadata, namedFor(each, fleet)));
}

export const reaches = (addon: Addon, { controlPlane, named }: Site): boolean =>
  isMeantFor(addon, controlPlane.metadata, named);

export const installationOf = ({ installed }: Site, name: string): Installation | undefined =>
  installed?.addons.find((each) => each.name === name);

/** An add-on never holds back a control plane that is older than itself, nor one that has been Ready. */
export const isNewTo = ({ metadata }: Addon, { controlPlane, wasReady }: Site): boolean =>
  !wasReady && (controlPlane.metadata.creationTimestamp ?? '') >= (metadata.creationTimestamp ?? '');

/** It has failed, and no admin has asked since for it to be tried again. */
export function hasFailed(installation: Installation | undefined, rollout: Rollout | undefined): boolean {
  if (installation?.state !== 'Failed' && installation?.state !== 'Conflict') return false;
  return installation.retries >= (rollout?.retries ?? 0);
}

/** An admin has decided to go on without it. */
export const isSkipped = (installation: Installation | undefined, rollout: Rollout | undefined): boolean =>
  (installation?.skips ?? Infinity) < (rollout?.skips ?? 0);

export const versionOf = ({ metadata }: Addon): string => `${metadata.uid} ${metadata.generation}`;

/** The leader has read the add-on as it is now. */
export const hasRead = (rollout: Rollout | undefined, addon: Addon): rollout is Rollout =>
  rollout?.read?.addon === versionOf(addon);

/** Of an add-on that reaches the control plane. It names no other control plane, and quotes no manifest. */
export function standingOf(addon: Addon, rollout: Rollout | undefined, site: Site): AddonStanding {
  const { name } = addon.metadata;
  const installation = installationOf(site, name);
  const pending = (reason: string): AddonStanding => ({ name, state: 'Pending', reason });
  if (installation && hasFailed(installation, rollout))
    return { name, state: installation.state, reason: installation.reason };
  if (!hasRead(rollout, addon)) return pending('Planedeck is reading its manifests.');
  if (!rollout.target)
    return { name, state: 'Failed', reason: 'Its manifests cannot be read. A platform admin can see why on its page.' };
  const isOnTarget = installation?.revision === rollout.target;
  if (isOnTarget && installation?.state === 'Applied') return { name, state: 'Applied' };
  if (site.obstacle) return pending(site.obstacle);
  if (installation?.state === 'Pending' && installation.reason) return pending(installation.reason);
  const isDue = isOnTarget || (isNewTo(addon, site) && rollout.stable !== undefined);
  if (!isDue && addon.status?.phase === 'Stopped')
    return pending('Its rollout stopped before it came here. Only a platform admin can correct or resume it.');
  if (isOnTarget || rollout.wave.paths.includes(site.path) || isNewTo(addon, site))
    return pending('It is being applied.');
  return pending(`${installation ? 'It has an earlier version, and' : 'It'} waits for its wave of the rollout.`);
}

export type RolloutOf = (name: string) => Rollout | undefined;

/** Every add-on that a control plane has, should have, or is losing. */
export function standingsOf(site: Site, addons: Addon[], rolloutOf: RolloutOf): AddonStanding[] {
  const all = new Map<string, AddonStanding>();
  for (const { name, reason } of site.installed?.addons ?? []) {
    const said = ['It no longer reaches this control plane, and is being removed.', reason ?? []].flat().join(' ');
    all.set(name, { name, state: 'Removing', reason: said });
  }
  const missing =
    'Its class names this add-on, which does not exist. A platform admin can create it, or edit the class.';
  for (const name of site.named ?? []) all.set(name, { name, state: 'Missing', reason: missing });
  for (const addon of addons)
    if (reaches(addon, site)) all.set(addon.metadata.name, standingOf(addon, rolloutOf(addon.metadata.name), site));
  return [...all.keys()].sort().flatMap((name) => all.get(name) ?? []);
}

export type IsStopped = (addon: Addon, rollout: Rollout) => boolean;

/** The add-on has no revision that is fit for a new control plane, and has not tried its latest in this one. */
function hasNothingFor(site: Site, addon: Addon, rollout: Rollout | undefined, isStopped: IsStopped): boolean {
  if (!hasRead(rollout, addon) || rollout.stable) return false;
  if (!rollout.target) return true;
  return installationOf(site, rollout.name)?.revision !== rollout.target && isStopped(addon, rollout);
}

/** Why a new control plane does not count as Ready yet. Any revision of an add-on will do. */
export function holdOf(site: Site, addons: Addon[], rolloutOf: RolloutOf, isStopped: IsStopped): AddonHold | undefined {
  const awaited = addons.flatMap((addon) => {
    if (!isNewTo(addon, site) || !reaches(addon, site)) return [];
    const { name } = addon.metadata;
    const [installation, rollout] = [installationOf(site, name), rolloutOf(name)];
    return installation?.state === 'Applied' ||
      isSkipped(installation, rollout) ||
      hasNothingFor(site, addon, rollout, isStopped)
      ? []
      : standingOf(addon, rollout, site);
  });
  if (awaited.length === 0) return undefined;
  return awaited.every(({ state }) => state === 'Pending') ? 'ApplyingAddons' : 'AddonFailed';
}
