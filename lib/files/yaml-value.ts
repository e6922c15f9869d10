import { isAlias, isMap, isScalar, isSeq, type Scalar, type YAMLMap } from 'yaml';
import { AppError } from '../errors';
import { isMap as isJsonMap } from '../json';
import { keyMeant } from '../kube/yaml-scalars';
import { lineError } from './text';

/** A document that `readYaml` has checked, as the JSON that kubectl would send. */
export function jsonOf(contents: unknown, lineOf: (node: unknown) => number): unknown {
  const anchors = new Map<string, unknown>();
  const refuse = (node: unknown, fault: string): AppError => lineError(lineOf(node), fault);

  function valueOf(node: unknown): unknown {
    if (isAlias(node)) return anchors.get(node.source);
    if (!isScalar(node) && !isSeq(node) && !isMap(node)) return null;
    const value = isScalar(node) ? scalarOf(node) : isSeq(node) ? node.items.map(valueOf) : mapOf(node);
    if (node.anchor) anchors.set(node.anchor, value);
    return value;
  }

  function scalarOf(node: Scalar): unknown {
    const { value, source = '' } = node;
    if (typeof value !== 'bigint' && (typeof value !== 'number' || Number.isFinite(value))) return value;
    throw refuse(node, `the number ${source.slice(0, 80)} cannot be kept exactly. If it is text, put it in quotes`);
  }

  /** In kubectl a merge overrides the keys above it, and of several that are merged at once the first wins. */
  function mapOf({ items }: YAMLMap): object {
    const fields = new Map<string, unknown>();
    const written = new Set<string>();
    for (const { key, value } of items) {
      const word = String(valueOf(key) ?? '');
      const isPlain = !isScalar(key) || (key.type === 'PLAIN' && !key.tag);
      if (isPlain && word === '<<') {
        for (const merged of [valueOf(value)].flat().reverse()) {
          if (!isJsonMap(merged)) throw refuse(key, 'only maps can be merged with "<<"');
          for (const [name, inner] of Object.entries(merged)) fields.set(name, inner);
        }
        continue;
      }
      const name = isPlain ? keyMeant(word) : word;
      if (name === undefined)
        throw refuse(key, `the key "${word.slice(0, 80)}" is not text to kubectl. Put it in quotes`);
      if (written.has(name))
        throw refuse(key, `kubectl reads this key as "${name}", which is given twice. Put it in quotes`);
      written.add(name);
      fields.set(name, valueOf(value));
    }
    return Object.fromEntries(fields);
  }

  return valueOf(contents);
}
