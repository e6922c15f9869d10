import { durationRuleFor } from '../duration';
import { classChoiceIn, type ClassChoice } from '../fleet/class-choice';
import type { Fleet } from '../fleet/fleet';
import {
  DEFAULT_CLASS_ANNOTATION,
  isDefaultClass,
  LIMIT_ANNOTATIONS,
  maxIdleOf,
  QUANTITY_RULES,
  usageLimitsOf,
} from '../schemas/class-limits';
import type { ControlPlane, ControlPlaneClass } from '../schemas/kplane';
import { listSome } from '../text';
import { problem, type Problem } from './problem';

const CLASSES_NAMED = 20;

const REASONS: Record<NonNullable<ClassChoice['requiredBy']>, string> = {
  tenant: 'this tenant may use only certain classes',
  limits: 'classes set limits here',
  default: 'the platform has marked a default',
};

const wayOn = ({ offered }: ClassChoice): string =>
  offered.length > 0
    ? `Choose one of these classes: ${listSome(offered, CLASSES_NAMED)}.`
    : 'This tenant may use no class that exists. Ask a platform admin to allow one.';

/** The way on from a class that does not exist. */
export function otherClassesIn(namespace: string | undefined, fleet: Fleet): string {
  const choice = classChoiceIn(namespace, fleet);
  return choice.offered.length > 0 || choice.requiredBy
    ? wayOn(choice)
    : 'No class exists yet, so leave the class out.';
}

/** Whether a control plane may be in its namespace with the class that it names, or with none. */
export function classRuleProblems({ metadata, spec }: ControlPlane, fleet: Fleet): Problem[] {
  const name = spec.classRef?.name;
  if (name && (fleet.allowedClassesIn(metadata.namespace ?? '')?.includes(name) ?? true)) return [];
  const choice = classChoiceIn(metadata.namespace, fleet);
  if (name) {
    const message = `This tenant may not use the class ${JSON.stringify(name)}. ${wayOn(choice)}`;
    return [problem('ClassNotAllowed', 'className', message)];
  }
  if (!choice.requiredBy) return [];
  const message = `A control plane needs a class, because ${REASONS[choice.requiredBy]}. ${wayOn(choice)}`;
  return [problem('ClassRequired', 'className', message)];
}

/** A class's usage limits and its mark as the default. */
export function classAnnotationProblems(
  object: ControlPlaneClass,
  previous: ControlPlaneClass | undefined,
  fleet: Fleet,
): Problem[] {
  const { name, annotations = {} } = object.metadata;
  const limits = { maxIdle: maxIdleOf(object), ...usageLimitsOf(object) };
  const rules = { maxIdle: durationRuleFor(annotations[LIMIT_ANNOTATIONS.maxIdle] ?? ''), ...QUANTITY_RULES };
  const unreadable = (Object.keys(rules) as (keyof typeof rules)[]).find((field) => Number.isNaN(limits[field]));
  if (unreadable)
    return [problem('Invalid', unreadable, `${LIMIT_ANNOTATIONS[unreadable]} must be ${rules[unreadable]}.`)];
  if (!['true', 'false'].includes(annotations[DEFAULT_CLASS_ANNOTATION] ?? 'false'))
    return [problem('Invalid', 'default', `${DEFAULT_CLASS_ANNOTATION} must be "true" or "false".`)];

  if (!isDefaultClass(object) || isDefaultClass(previous)) return [];
  const other = [...fleet.classes.values()].find((each) => isDefaultClass(each) && each.metadata.name !== name);
  if (!other) return [];
  const message = `The class "${other.metadata.name}" is the default, and there can be only one. Stop making that class the default first.`;
  return [problem('Conflict', 'default', message)];
}
