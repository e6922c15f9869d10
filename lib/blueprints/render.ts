import { applyOperation, type Operation } from 'fast-json-patch';
import { AppError, messageOf } from '../errors';
import { isSystemKey, labelKeyFault } from '../kube/labels';
import type { BlueprintSpec, Definition, Patch, PatchKind, PatchOperation } from '../schemas/blueprint';
import { compact, TEMPLATES, type Rendering, type Template } from '../schemas/blueprint-template';
import { validate } from '../schemas/validate';

const METADATA_PATH = /^\/metadata\/(?:labels|annotations)(?:\/([^/]*))?$/;

const SPEC_PATHS: Record<PatchKind, string[]> = {
  ControlPlane: ['/spec/classRef', '/spec/classRef/name', '/spec/deletionPolicy', '/spec/mode'],
  Registration: ['/spec/services', '/spec/services/0', '/spec/services/-', '/spec/mode'],
};

export function patchablePaths(kind: PatchKind): string[] {
  return ['/metadata/labels/KEY', '/metadata/annotations/KEY', ...SPEC_PATHS[kind]];
}

/** Why an operation is outside the allow-list or malformed, as a phrase that follows its subject. */
export function operationFault(kind: PatchKind, { op, path, value }: PatchOperation): string | undefined {
  const [inMetadata, token] = METADATA_PATH.exec(path) ?? [];
  if (!inMetadata && !SPEC_PATHS[kind].includes(path)) {
    const hint = path.startsWith('/metadata/') ? ' (write a "/" inside a key as "~1")' : '';
    return `may not touch ${JSON.stringify(path)}. On a ${kind} it may touch ${patchablePaths(kind).join(', ')}${hint}`;
  }
  if (token !== undefined) {
    const key = token.replaceAll('~1', '/');
    const fault = isSystemKey(key) ? 'is reserved for Planedeck and kplane' : labelKeyFault(key);
    if (fault) return `names the key ${JSON.stringify(key)}, which ${fault}`;
  }
  // What stands at a position differs between variants, so only an insertion means the same in each.
  if (path.startsWith('/spec/services/') && op !== 'add') return `can only add at ${path}`;
  if (op === 'remove') return value === undefined ? undefined : 'has a value, which "remove" does not take';
  return value === undefined || value === null ? `needs a value for "${op}"` : undefined;
}

export function patternFault(pattern: string): string | undefined {
  return /^(\*[^*]*|[^*]+\*?)$/.test(pattern) ? undefined : 'must be a name, *, prefix* or *suffix';
}

export function matchesPattern(pattern: string, variant: string): boolean {
  if (pattern.startsWith('*')) return variant.endsWith(pattern.slice(1));
  return pattern.endsWith('*') ? variant.startsWith(pattern.slice(0, -1)) : pattern === variant;
}

/** The inline definition has no name, so only a selector without `variants` reaches it. */
export function selects({ selector: { variants } }: Patch, variant: string | undefined): boolean {
  return !variants || (variant !== undefined && variants.some((pattern) => matchesPattern(pattern, variant)));
}

/** A patched copy. What it throws is a phrase that follows the patch's name. */
function applyPatch<T extends Template>(template: T, { selector: { kind }, jsonPatches }: Patch): T {
  const patched = JSON.parse(JSON.stringify(template)) as T;
  for (const operation of jsonPatches) {
    const fault = operationFault(kind, operation);
    if (fault) throw new AppError('Invalid', `${fault}.`);
    try {
      applyOperation(patched, structuredClone(operation) as Operation, true);
    } catch {
      const hint = operation.op === 'replace' ? ' "add" sets a field whether or not it is there.' : '';
      throw new AppError('Invalid', `cannot ${operation.op} ${operation.path}, since nothing is there.${hint}`);
    }
  }
  try {
    return validate(TEMPLATES[kind], patched) as T;
  } catch (error) {
    throw new AppError('Invalid', `leaves an invalid ${kind}: ${messageOf(error)}`);
  }
}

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
