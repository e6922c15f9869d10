import { compareText } from '../kube/object';
import { plural } from '../numbers';
import type { Addon } from '../schemas/addon';
import { isProtected } from '../schemas/lifetime';
import type { RolloutPhase } from './api';
import type { Rollout } from './records';
import { hasFailed, hasRead, installationOf, isNewTo, isSkipped, standingOf, type Site } from './standing';

const LARGEST_WAVE = 200;
/** A control plane that is busy for this long, as with a restore, is left for a later wave. */
export const WAVE_PATIENCE_MS = 2 * 60_000;

/** A wave takes twice as many control planes as have shown that the revision works. */
const waveSize = (applied: number): number => Math.min(LARGEST_WAVE, Math.max(1, 2 * applied));

export function waveSizes(waiting: number, applied = 0): number[] {
  const sizes: number[] = [];
  for (let done = 0; done < waiting; done += sizes.at(-1) ?? 0)
    sizes.push(Math.min(waiting - done, waveSize(applied + done)));
  return sizes;
}

export interface WaveState {
  failed: number;
  unfinished: number;
  isStopped: boolean;
}

/** `members` are the control planes of the open wave that the add-on still reaches. */
export function waveStateOf(rollout: Rollout, members: Site[]): WaveState {
  let [failed, unfinished] = [0, 0];
  for (const site of members) {
    const found = installationOf(site, rollout.name);
    const installation = found?.revision === rollout.target ? found : undefined;
    if (installation?.state === 'Applied' || isSkipped(installation, rollout)) continue;
    if (hasFailed(installation, rollout)) failed++;
    else if (!site.obstacle) unfinished++;
  }
  // Where the revision has already reached the whole fleet, one newcomer's failure says little about it.
  const tolerated = rollout.target === rollout.stable ? Math.max(1, members.length / 2) : 0;
  return { failed, unfinished, isStopped: failed > tolerated };
}

export function isWaveOver(rollout: Rollout, { isStopped, unfinished }: WaveState, now: number): boolean {
  return !isStopped && (unfinished === 0 || now - rollout.wave.startedAt >= WAVE_PATIENCE_MS);
}

/** The rollout once its open wave is over. `sites` are all that the add-on reaches. */
export function afterWave(addon: Addon, rollout: Rollout, sites: Site[], now: number): Rollout {
  const { name, target, wave } = rollout;
  const last = new Set(wave.paths);
  const applied = sites.filter((site) => {
    const installation = installationOf(site, name);
    return installation?.state === 'Applied' && installation.revision === target;
  }).length;
  // New control planes are in no wave. Where they alone have tried a revision, their failures must stop it all the same.
  const failed = sites.filter((site) => {
    const installation = installationOf(site, name);
    return installation?.revision === target && hasFailed(installation, rollout) && !isSkipped(installation, rollout);
  });
  if (applied === 0 && target !== rollout.stable && failed.length > 0) {
    const paths = failed.slice(0, LARGEST_WAVE).map(({ path }) => path);
    return { ...rollout, wave: { number: wave.number + 1, paths, startedAt: now } };
  }
  const waiting = sites.flatMap((site) => {
    const installation = installationOf(site, name);
    if (site.obstacle || installation?.revision === target || (!installation && isNewTo(addon, site))) return [];
    // One that is busy or broken would hold up the rest, and a protected one has the most to lose.
    const isTroubled = last.has(site.path) || (installation !== undefined && installation.state !== 'Applied');
    return { path: site.path, rank: isTroubled ? 2 : isProtected(site.controlPlane) ? 1 : 0 };
  });
  if (waiting.length === 0)
    return { ...rollout, stable: applied > 0 ? target : rollout.stable, wave: { ...wave, paths: [] } };
  waiting.sort((a, b) => a.rank - b.rank || compareText(a.path, b.path));
  const paths = waiting.slice(0, waveSize(applied)).map(({ path }) => path);
  return { ...rollout, wave: { number: wave.number + 1, paths, startedAt: now } };
}

/**
 * The revision that a control plane should have now, if any. A new one does not wait for a wave, and gets the last
 * revision that reached the whole fleet. If there is none it gets the latest, unless that has stopped.
 */
export function revisionFor(addon: Addon, rollout: Rollout, site: Site, isStopped: () => boolean): string | undefined {
  const current = installationOf(site, rollout.name)?.revision;
  if (current === rollout.target || (rollout.wave.paths.includes(site.path) && !isStopped())) return rollout.target;
  if (isNewTo(addon, site) && (rollout.stable || !isStopped())) return rollout.stable ?? rollout.target;
  return rollout.revisions.some(({ id }) => id === current) ? current : undefined;
}

/** `sites` are all that the add-on reaches. */
export function progressOf(
  addon: Addon,
  rollout: Rollout | undefined,
  sites: Site[],
): { phase: RolloutPhase; message: string } {
  if (!hasRead(rollout, addon)) return { phase: 'Rolling', message: 'Planedeck is reading its manifests.' };
  if (rollout.problem)
    return { phase: 'Invalid', message: `${rollout.problem} Until that is fixed, control planes keep what they have.` };
  const { number, paths } = rollout.wave;
  const inWave = new Set(paths);
  const { isStopped, failed } = waveStateOf(
    rollout,
    sites.filter(({ path }) => inWave.has(path)),
  );
  if (isStopped) {
    const wayOn = 'Correct the add-on, or resume the rollout to try again or to go on without the failures.';
    return { phase: 'Stopped', message: `Wave ${number} failed in ${plural(failed, 'control plane')}. ${wayOn}` };
  }
  const states = sites.flatMap((site) => (site.obstacle ? [] : standingOf(addon, rollout, site).state));
  if (states.includes('Pending'))
    return {
      phase: 'Rolling',
      message: paths.length > 0 ? `Wave ${number} is being applied.` : 'It is being applied.',
    };
  if (sites.length === 0)
    return { phase: 'Complete', message: 'It reaches no control plane. Name it in a class, or give it a selector.' };
  const isEverywhere = sites.every((site) => standingOf(addon, rollout, site).state === 'Applied');
  const message = isEverywhere
    ? 'Every control plane that it reaches has it.'
    : 'The rollout has ended. Control planes that were not available get it when they are. Where it failed or met a conflict, someone has to remove the cause.';
  return { phase: 'Complete', message };
}
