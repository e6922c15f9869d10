import { AppError, messageOf } from '../errors';
import type { BlueprintSpec, Definition, PatchKind } from '../schemas/blueprint';
import { applyPatch, selects } from './patches';
import { compact, type Rendering, type Template } from '../schemas/blueprint-template';

export interface PatchStep {
  patch: string;
  kind: PatchKind;
  before: Template;
  after: Template;
}

const describeVariant = (variant: string | undefined): string =>
  variant === undefined ? 'the default' : `the variant "${variant}"`;

/** Undefined, for the inline definition, and then each variant's name. */
export const choicesOf = ({ variants = [] }: BlueprintSpec): (string | undefined)[] => [
  undefined,
  ...variants.map(({ name }) => name),
];

/** The inline definition with a variant laid over it. Maps and the Registration merge by key; a list is replaced. */
export function resolveVariant({ controlPlane: inline = {}, variants = [] }: BlueprintSpec, name?: string): Definition {
  if (name === undefined) return inline;
  const variant = variants.find((candidate) => candidate.name === name);
  if (!variant) {
    const names = variants.map((choice) => choice.name).join(', ');
    const choices = names ? `Choose one of ${names}, or name none` : 'It has no variants, so name none';
    throw new AppError('VariantNotFound', `The blueprint has no variant ${JSON.stringify(name)}. ${choices}.`, {
      field: 'blueprint.variant',
    });
  }
  return {
    className: variant.className ?? inline.className,
    deletionPolicy: variant.deletionPolicy ?? inline.deletionPolicy,
    lifetime: variant.lifetime ?? inline.lifetime,
    protected: variant.protected ?? inline.protected,
    labels: { ...inline.labels, ...variant.labels },
    annotations: { ...inline.annotations, ...variant.annotations },
    registration: (variant.registration ?? inline.registration) && { ...inline.registration, ...variant.registration },
  };
}

/** What one variant makes, and what each patch did on the way. */
export function render(spec: BlueprintSpec, variant?: string): { rendering: Rendering; steps: PatchStep[] } {
  const { className, deletionPolicy, labels = {}, annotations = {}, registration } = resolveVariant(spec, variant);
  const templates: Partial<Record<PatchKind, Template>> = {
    ControlPlane: {
      metadata: { labels, annotations },
      spec: { mode: 'Virtual', classRef: className ? { name: className } : {}, deletionPolicy },
    },
    Registration: registration && {
      metadata: { labels: {}, annotations: {} },
      spec: { services: [], ...registration },
    },
  };

  const steps: PatchStep[] = [];
  for (const [index, patch] of (spec.patches ?? []).entries()) {
    const { kind } = patch.selector;
    const before = templates[kind];
    if (!before || !selects(patch, variant)) continue;
    try {
      const after = (templates[kind] = applyPatch(before, patch));
      steps.push({ patch: patch.name, kind, before: compact(before), after: compact(after) });
    } catch (error) {
      const message = `For ${describeVariant(variant)}, the patch "${patch.name}" ${messageOf(error)}`;
      throw new AppError('Invalid', message, { field: `spec.patches.${index}` });
    }
  }

  const { ControlPlane, Registration } = templates;
  const rendering = {
    controlPlane: ControlPlane && compact(ControlPlane),
    registration: Registration && compact(Registration),
  } as Rendering;
  const made = rendering.registration?.spec;
  // kplane's CRD takes a service twice, and a shared patch may add one that a variant has already.
  if (made?.services) made.services = [...new Set(made.services)];
  return { rendering, steps };
}
