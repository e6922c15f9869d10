import { diffOf } from '../diff';
import { formatDuration, parseDuration } from '../duration';
import { isOpenTo, placeOf, usersOfBlueprint } from '../fleet/blueprints';
import { withDefaultClass } from '../fleet/class-choice';
import type { Fleet } from '../fleet/fleet';
import type { Visibility } from '../fleet/query';
import { blueprintSchedule } from '../fleet/schedules';
import { Trial } from '../fleet/trial';
import { usageOf } from '../fleet/usage';
import { classRuleProblems } from '../guards/classes';
import { forbiddenDestroyProblems } from '../guards/lifetime';
import { problem, type Problem } from '../guards/problem';
import { classProblems } from '../guards/references';
import { manifestYaml, toYaml } from '../kube/manifest';
import { mergePatched } from '../kube/merge-patch';
import type { KubeObject, Ref } from '../kube/object';
import { memoize } from '../memoize';
import type { Effect } from '../plan/api';
import { planOf } from '../plan/plan';
import type { AnyBlueprint, BlueprintSpec } from '../schemas/blueprint';
import { BLUEPRINT_ANNOTATION, recordOf } from '../schemas/blueprint-record';
import type { PatchEffect, Rendering } from '../schemas/blueprint-template';
import { effectivePolicy } from '../schemas/control-plane';
import type { ControlPlane, ControlPlaneClass } from '../schemas/kplane';
import { limitsOf } from '../schemas/lifetime';
import type { BlueprintUser, BlueprintView, ChoiceView, Lineage } from './api';
import { blueprintProblems, offeredProblems } from './check';
import { outOfDateTest, type UpdatePlan } from './instance';
import { kindOfBlueprint } from './kinds';
import { choicesOf, render, resolveVariant, type PatchStep } from './render';

export function viewOf(
  blueprint: AnyBlueprint,
  fleet: Fleet,
  visibility: Visibility,
  readable: boolean,
  tenant?: string,
): BlueprintView {
  const { metadata, spec } = blueprint;
  const choices = choiceViews(blueprint, fleet, tenant);
  const tests = new Map(
    choices.map(({ variant, controlPlane, registration }) => [
      variant,
      outOfDateTest({ controlPlane, registration }, fleet),
    ]),
  );
  const standingOf = (user: ControlPlane | undefined): Omit<BlueprintUser, keyof Ref> => {
    const { variant, applied } = (user && recordOf(user)) ?? {};
    const differs = user && applied && tests.get(variant)?.(user, applied);
    return { variant, outOfDate: !!differs && isOpenTo(blueprint, placeOf(fleet, user.metadata.namespace ?? '')) };
  };
  const users = usersOfBlueprint(metadata, fleet, visibility);
  const { total, items } = usageOf(users);
  return {
    kind: kindOfBlueprint(metadata),
    namespace: metadata.namespace,
    name: metadata.name,
    resourceVersion: metadata.resourceVersion ?? '',
    spec: readable ? spec : { ...spec, namespaceSelector: undefined },
    choices,
    problems: readable ? blueprintProblems(blueprint) : offeredProblems(blueprint),
    users: {
      total,
      items: items.map((ref) => ({ ...ref, ...standingOf(fleet.controlPlanes.get(ref)) })),
      outOfDate: users.filter((user) => standingOf(user).outOfDate).length,
    },
  };
}

/** None while the blueprint has problems. With `tenant`, each is judged by that namespace's list of classes. */
export function choiceViews(blueprint: AnyBlueprint, fleet: Fleet, tenant?: string): ChoiceView[] {
  if (blueprintProblems(blueprint).length > 0) return [];
  return renderingsOf(blueprint.spec).map(({ variant, rendering }) =>
    choiceOf(blueprint.spec, variant, rendering, fleet, tenant),
  );
}

/** Lists are fetched again at every change in the fleet. */
const renderingsOf = memoize((spec: BlueprintSpec) =>
  choicesOf(spec).map((variant) => ({ variant, rendering: render(spec, variant).rendering })),
);

function choiceOf(
  spec: BlueprintSpec,
  variant: string | undefined,
  rendering: Rendering,
  fleet: Fleet,
  tenant: string | undefined,
): ChoiceView {
  const asked = { metadata: { namespace: tenant, name: '' }, spec: rendering.controlPlane.spec };
  const sample = withDefaultClass(asked, fleet);
  const definition = resolveVariant(spec, variant);
  return {
    ...rendering,
    lifetime: definition.lifetime,
    protected: definition.protected,
    snapshotSchedule: blueprintSchedule({ spec }, variant) ?? undefined,
    variant,
    description: spec.variants?.find(({ name }) => name === variant)?.description,
    defaultClass: sample === asked ? undefined : sample.spec.classRef?.name,
    deletionPolicy: effectivePolicy(sample, fleet.classOf(sample)),
    problems: [
      ...classProblems(sample, fleet),
      ...classRuleProblems(sample, fleet),
      ...limitProblems(sample, definition.lifetime, fleet),
    ],
  };
}

/** What its class's limits would say to every create from a variant. */
function limitProblems(sample: ControlPlane, lifetime: string | undefined, fleet: Fleet): Problem[] {
  const { maxLifetime = Infinity } = limitsOf(fleet.classOf(sample));
  const forbidden = forbiddenDestroyProblems(sample, fleet);
  if (!((parseDuration(lifetime ?? '') ?? 0) > maxLifetime)) return forbidden;
  const message = `The class "${sample.spec.classRef?.name}" allows a lifetime of at most ${formatDuration(maxLifetime)}, so a create is refused unless it sets its own expiry. Shorten the lifetime, or choose another class.`;
  return [...forbidden, problem('LifetimeTooLong', 'lifetime', message)];
}

/** Whether a class, going from `previous` to `next`, refuses creates from a variant that worked before. */
export function isBrokenByClass(
  blueprint: AnyBlueprint,
  previous: ControlPlaneClass | undefined,
  next: ControlPlaneClass,
  fleet: Fleet,
): boolean {
  const [before = [], after = []] = [previous, next].map((itsClass) => {
    const trial = new Trial(fleet);
    if (itsClass) trial.classes.set(itsClass);
    return choiceViews(blueprint, trial).map(({ problems }) => problems.length > 0);
  });
  return after.some((isBroken, index) => isBroken && !before[index]);
}

export function effectsOf(steps: PatchStep[]): PatchEffect[] {
  return steps.map(({ patch, kind, before, after }) => ({ patch, kind, diff: diffOf(toYaml(before), toYaml(after)) }));
}

export function updateView(plan: UpdatePlan, fleet: Fleet, effects: Effect[]): Lineage['update'] {
  const { revision, controlPlane, registration, turnsToDestroy, problems } = plan;
  // The record repeats everything else in one long line.
  const shown = (object: KubeObject): string =>
    manifestYaml(mergePatched(object, { metadata: { annotations: { [BLUEPRINT_ANNOTATION]: null } } }));
  const [before = '', after = ''] = (['before', 'after'] as const).map((side) =>
    [controlPlane[side], registration[side]].flatMap((object) => (object ? shown(object) : [])).join('---\n'),
  );
  const [was, now] = [controlPlane.before, controlPlane.after].map((object) =>
    JSON.stringify(fleet.hostnameOf(object)),
  );
  return {
    revision,
    diff: diffOf(before, after),
    turnsToDestroy,
    changesHostname: was !== now,
    problems,
    plan: planOf(effects, controlPlane.before.metadata.name),
  };
}
