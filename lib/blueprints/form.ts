import { Lexer, parse } from 'yaml';
import { AppError } from '../errors';
import { annotationsFromText, annotationsToText, labelsFromText, labelsToText } from '../kube/label-text';
import { parseSelector, selectorToText, type LabelSelector } from '../kube/labels';
import type { BlueprintSpec, Definition, Patch } from '../schemas/blueprint';

/* A blueprint as its form holds it: in text, with the fields of both scopes. */

export interface DefinitionForm {
  className: string;
  deletionPolicy: string;
  lifetime: string;
  /** `Yes`, `No` or empty. */
  protected: string;
  snapshotEvery: string;
  snapshotKeep: string;
  labels: string;
  annotations: string;
  registration: boolean;
  services: string[];
  /** An empty list was written on purpose, to override the inline one. */
  noServices: boolean;
  mode: string;
  secretName: string;
  secretNamespace: string;
}

export interface VariantForm extends DefinitionForm {
  name: string;
  description: string;
}

export interface PatchForm {
  name: string;
  kind: string;
  variants: string;
  operations: { op: string; path: string; value: string }[];
}

export interface BlueprintForm {
  description: string;
  namespaceSelector: string;
  shareWithDescendants: boolean;
  controlPlane: DefinitionForm;
  variants: VariantForm[];
  patches: PatchForm[];
}

export function definitionForm({
  className,
  deletionPolicy,
  lifetime = '',
  protected: protects,
  snapshotSchedule,
  labels,
  annotations = {},
  registration,
}: Definition = {}): DefinitionForm {
  return {
    className: className ?? '',
    deletionPolicy: deletionPolicy ?? '',
    lifetime,
    protected: protects === undefined ? '' : protects ? 'Yes' : 'No',
    snapshotEvery: snapshotSchedule?.every ?? '',
    snapshotKeep: snapshotSchedule?.keep?.toString() ?? '',
    labels: labelsToText(labels),
    annotations: annotationsToText(annotations),
    registration: registration !== undefined,
    services: registration?.services ?? [],
    noServices: registration?.services?.length === 0,
    mode: registration?.mode ?? '',
    secretName: registration?.kubeconfigSecretRef?.name ?? '',
    secretNamespace: registration?.kubeconfigSecretRef?.namespace ?? '',
  };
}

const patchForm = ({ name, selector, jsonPatches }: Patch): PatchForm => ({
  name,
  kind: selector.kind,
  variants: selector.variants?.join(', ') ?? '',
  operations: jsonPatches.map(({ op, path, value = '' }) => ({
    op,
    path,
    value: typeof value === 'string' ? value : JSON.stringify(value),
  })),
});

export function blueprintForm(spec: BlueprintSpec): BlueprintForm {
  return {
    description: spec.description ?? '',
    namespaceSelector: selectorToText(spec.namespaceSelector),
    shareWithDescendants: spec.shareWithDescendants ?? false,
    controlPlane: definitionForm(spec.controlPlane),
    variants: (spec.variants ?? []).map((variant) => ({
      ...definitionForm(variant),
      name: variant.name,
      description: variant.description ?? '',
    })),
    patches: (spec.patches ?? []).map(patchForm),
  };
}

const given = (text: string): string | undefined => text.trim() || undefined;
const some = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);

/** Every scalar stays the text that was typed, so `true` and `007` are strings, as labels and annotations need. */
function structured(text: string, field: string): unknown {
  if ([...new Lexer().lex(text)].some((token) => token.startsWith('#')))
    throw new AppError(
      'Invalid',
      `${field} has a "#", after which YAML drops the rest of the line. Put that text in quotes.`,
      { field },
    );
  try {
    return parse(text, { schema: 'failsafe', logLevel: 'error' });
  } catch {
    throw new AppError('Invalid', `${field} is not valid YAML or JSON.`, { field });
  }
}

function definitionFrom(form: DefinitionForm, at: string): object {
  const secret = { name: given(form.secretName), namespace: given(form.secretNamespace) };
  const keep = given(form.snapshotKeep);
  const registration = {
    services: some(form.services) ?? (form.noServices ? [] : undefined),
    mode: given(form.mode),
    kubeconfigSecretRef: secret.name && secret,
  };
  return {
    className: given(form.className),
    deletionPolicy: given(form.deletionPolicy),
    lifetime: given(form.lifetime),
    protected: form.protected ? form.protected === 'Yes' : undefined,
    snapshotSchedule: (given(form.snapshotEvery) ?? keep) && {
      every: form.snapshotEvery.trim(),
      keep: keep && Number(keep),
    },
    labels: given(form.labels) && labelsFromText(form.labels, `${at}.labels`),
    annotations: given(form.annotations) && annotationsFromText(form.annotations, `${at}.annotations`),
    registration: form.registration ? registration : undefined,
  };
}

const HOLDS_STRUCTURE = /^\/(metadata\/[a-z]+|spec\/(classRef|services))$/;

function patchFrom({ name, kind, variants, operations }: PatchForm, index: number): object {
  const valueOf = (path: string, text: string, place: number): unknown =>
    HOLDS_STRUCTURE.test(path) ? structured(text, `spec.patches.${index}.jsonPatches.${place}.value`) : text;
  return {
    name: name.trim(),
    selector: { kind, variants: some(variants.split(/[\s,]+/).filter(Boolean)) },
    jsonPatches: operations.map(({ op, path, value }, place) => ({
      op,
      path: path.trim(),
      value: op === 'remove' ? undefined : valueOf(path.trim(), value, place),
    })),
  };
}

function selectorFrom(text: string): LabelSelector | undefined {
  const matchExpressions = some(parseSelector(text, 'spec.namespaceSelector'));
  return matchExpressions && { matchExpressions };
}

/** The spec that a form stands for, not yet validated or cut to a scope. */
export function specFrom(form: BlueprintForm): object {
  return {
    description: given(form.description),
    namespaceSelector: selectorFrom(form.namespaceSelector),
    shareWithDescendants: form.shareWithDescendants || undefined,
    controlPlane: definitionFrom(form.controlPlane, 'spec.controlPlane'),
    variants: some(
      form.variants.map((variant, index) => ({
        name: variant.name.trim(),
        description: given(variant.description),
        ...definitionFrom(variant, `spec.variants.${index}`),
      })),
    ),
    patches: some(form.patches.map(patchFrom)),
  };
}
