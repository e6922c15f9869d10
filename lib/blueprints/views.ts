import { effectivePolicy } from '../control-planes/control-plane';
import { diffOf } from '../diff';
import type { Fleet } from '../fleet/fleet';
import type { Visibility } from '../fleet/query';
import { usageOf, visibleAmong } from '../fleet/usage';
import { classProblems } from '../guards/references';
import { manifestYaml, toYaml } from '../kube/manifest';
import { mergePatched } from '../kube/merge-patch';
import type { KubeObject } from '../kube/object';
import type { AnyBlueprint } from '../schemas/blueprint';
import type { BlueprintView, ChoiceView, Lineage, PatchEffect } from './api';
import { blueprintProblems } from './check';
import { kindOfBlueprint } from './kinds';
import { BLUEPRINT_ANNOTATION, recordOf } from './record';
import { choicesOf, render, type PatchStep } from './render';
import type { Rendering } from './template';
import { isOutOfDate, type UpdatePlan } from './update';
import { usersOfBlueprint } from './use';

export function viewOf(
  blueprint: AnyBlueprint,
  fleet: Fleet,
  visibility: Visibility,
  readable: boolean,
): BlueprintView {
  const { metadata, spec } = blueprint;
  const problems = blueprintProblems(blueprint);
  const choices = problems.length > 0 ? [] : choicesOf(spec).map((variant) => choiceOf(blueprint, variant, fleet));
  const users = visibleAmong(usersOfBlueprint(metadata, fleet), visibility).map((user) => {
    const { variant, applied } = recordOf(user) ?? {};
    const choice = choices.find((candidate) => candidate.variant === variant);
    const wanted = choice && { controlPlane: choice.controlPlane, registration: choice.registration };
    const outOfDate = !!applied && !!wanted && isOutOfDate(user, applied, wanted, fleet);
    return { namespace: user.metadata.namespace, name: user.metadata.name, variant, outOfDate };
  });
  const isHidden = ({ field }: { field?: string }): boolean =>
    !readable && !!field?.startsWith('spec.namespaceSelector');
  return {
    kind: kindOfBlueprint(metadata),
    namespace: metadata.namespace,
    name: metadata.name,
    resourceVersion: metadata.resourceVersion ?? '',
    spec: readable ? spec : { ...spec, namespaceSelector: undefined },
    choices,
    problems: problems.filter((problem) => !isHidden(problem)),
    users: { ...usageOf(users), outOfDate: users.filter((user) => user.outOfDate).length },
  };
}

/** Lists are fetched again at every change in the fleet. */
const renderings = new WeakMap<object, Map<string | undefined, Rendering>>();

function choiceOf({ spec }: AnyBlueprint, variant: string | undefined, fleet: Fleet): ChoiceView {
  const known = renderings.get(spec) ?? new Map<string | undefined, Rendering>();
  const rendering = known.get(variant) ?? render(spec, variant).rendering;
  renderings.set(spec, known.set(variant, rendering));
  const sample = { metadata: { name: '' }, spec: rendering.controlPlane.spec };
  return {
    ...rendering,
    variant,
    description: spec.variants?.find(({ name }) => name === variant)?.description,
    deletionPolicy: effectivePolicy(sample, fleet.classOf(sample)),
    problems: classProblems(sample, fleet),
  };
}

export function effectsOf(steps: PatchStep[]): PatchEffect[] {
  return steps.map(({ patch, kind, before, after }) => ({ patch, kind, diff: diffOf(toYaml(before), toYaml(after)) }));
}

export function updateView(plan: UpdatePlan, fleet: Fleet): Lineage['update'] {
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
  return { revision, diff: diffOf(before, after), turnsToDestroy, changesHostname: was !== now, problems };
}
