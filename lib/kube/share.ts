import { isTree } from '../json';

/**
 * Freshly parsed JSON, with every part that equals the same part of `model` replaced by that part, so that memory
 * holds it once. Shared parts are frozen, since a change to one would show in another tenant's object.
 */
export function shareWith<T>(fresh: T, model: unknown): T {
  // Equal strings are still two strings, and returning the model's lets the other go.
  if (fresh === model) return model as T;
  if (!isTree(fresh) || !isTree(model) || Array.isArray(fresh) !== Array.isArray(model)) return fresh;

  const fields = Object.keys(fresh);
  let isEqual = fields.length === Object.keys(model).length;
  for (const field of fields) {
    const isInBoth = Object.hasOwn(model, field);
    if (isInBoth) (fresh as Record<string, unknown>)[field] = shareWith(fresh[field], model[field]);
    isEqual &&= isInBoth && fresh[field] === model[field];
  }
  return isEqual ? (Object.freeze(model) as T) : fresh;
}
