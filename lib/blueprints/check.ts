import { attempt, problem, type Problem } from '../guards/problem';
import { MAX_DEPTH, requireWithin } from '../json';
import { labelKeyFault, labelValueFault, requirementsOf } from '../kube/labels';
import { memoize } from '../memoize';
import { BLUEPRINT_SCHEMAS, type AnyBlueprint, type BlueprintSpec, type Patch } from '../schemas/blueprint';
import { validate } from '../schemas/validate';
import { scopeOfBlueprint } from './kinds';
import { choicesOf, matchesPattern, operationFault, patternFault, render, resolveVariant } from './render';

/** Each variant is copied for each patch, so the work grows with all three, and holds up every other request. */
const MAX_SPEC_LENGTH = 32_000;

const SELECTOR = 'spec.namespaceSelector';

/** Why a blueprint cannot be used. One that was written with kubectl has met only its CRD, so every use asks. */
export const blueprintProblems = memoize(examine);

/** The same for those who are only offered it, and so are not shown its selector, which may name other tenants. */
export function offeredProblems(blueprint: AnyBlueprint): Problem[] {
  return blueprintProblems(blueprint).map((found) =>
    found.field?.startsWith(SELECTOR) ? problem('Invalid', SELECTOR, 'Its namespace selector is not valid.') : found,
  );
}

export function depthProblems(spec: unknown): Problem[] {
  return attempt(() => requireWithin(spec, { depth: MAX_DEPTH }, 'The blueprint'));
}

function examine({ metadata, spec }: AnyBlueprint): Problem[] {
  const deep = depthProblems(spec);
  if (deep.length > 0) return deep;
  if (JSON.stringify(spec ?? {}).length > MAX_SPEC_LENGTH)
    return [problem('TooLarge', 'spec', `The blueprint is over the limit of ${MAX_SPEC_LENGTH / 1000} kB.`)];
  const malformed = attempt(() => validate(BLUEPRINT_SCHEMAS[scopeOfBlueprint(metadata)], { spec }));
  if (malformed.length > 0) return malformed;
  const problems = [
    ...repeats(spec.variants, 'variants'),
    ...repeats(spec.patches, 'patches'),
    ...selectorProblems(spec),
    ...(spec.patches ?? []).flatMap((patch, index) => patchProblems(spec, patch, `spec.patches.${index}`)),
  ];
  return problems.length > 0 ? problems : choicesOf(spec).flatMap((variant) => attempt(() => render(spec, variant)));
}

function repeats(items: { name: string }[] = [], list: string): Problem[] {
  return items.flatMap(({ name }, index) =>
    items.findIndex((other) => other.name === name) < index
      ? problem('Invalid', `spec.${list}.${index}.name`, `Two ${list} are named "${name}".`)
      : [],
  );
}

/** A selector that Kubernetes would refuse could match more namespaces than its author meant. */
function selectorProblems({ namespaceSelector = {} }: BlueprintSpec): Problem[] {
  return requirementsOf(namespaceSelector).flatMap(({ key, operator, values = [] }) => {
    const takesValues = operator === 'In' || operator === 'NotIn';
    const fault =
      takesValues === values.length > 0
        ? (labelKeyFault(key) ?? values.map(labelValueFault).find(Boolean))
        : `${takesValues ? 'needs' : 'takes no'} values with ${operator}`;
    return fault
      ? problem('Invalid', SELECTOR, `The namespace selector's term for ${JSON.stringify(key)} ${fault}.`)
      : [];
  });
}

function patchProblems(spec: BlueprintSpec, { name, selector, jsonPatches }: Patch, at: string): Problem[] {
  const refuse = (field: string, fault: string | undefined): Problem[] =>
    fault ? [problem('Invalid', `${at}.${field}`, `The patch "${name}" ${fault}.`)] : [];
  const makers = choicesOf(spec).filter(
    (variant) => selector.kind === 'ControlPlane' || resolveVariant(spec, variant).registration,
  );
  if (makers.length === 0) return refuse('selector.kind', 'selects Registrations, and the blueprint makes none');

  const names = makers.filter((variant) => variant !== undefined);
  const among = selector.kind === 'Registration' ? 'variant with a Registration' : 'variant';
  const selectorFault = (pattern: string): string | undefined => {
    const matched = names.some((variant) => matchesPattern(pattern, variant));
    const fault =
      patternFault(pattern) ?? (!matched && `matches no ${among}${names[0] ? ` (${names.join(', ')})` : ''}`);
    return fault ? `selects ${JSON.stringify(pattern)}, which ${fault}` : undefined;
  };
  return [
    ...(selector.variants ?? []).flatMap((pattern, index) =>
      refuse(`selector.variants.${index}`, selectorFault(pattern)),
    ),
    ...jsonPatches.flatMap((operation, index) =>
      refuse(`jsonPatches.${index}`, operationFault(selector.kind, operation)),
    ),
  ];
}
