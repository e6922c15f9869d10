import { applyOperation, type Operation } from 'fast-json-patch';
import { validate } from '../schemas/validate';
import { AppError, messageOf } from '../errors';
import { isSystemKey, labelKeyFault } from '../kube/labels';
import type { Patch, PatchKind, PatchOperation } from '../schemas/blueprint';
import { TEMPLATES, type Template } from '../schemas/blueprint-template';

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
export function applyPatch<T extends Template>(template: T, { selector: { kind }, jsonPatches }: Patch): T {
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
