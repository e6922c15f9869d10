import type { Ref } from '../kube/object';
import type { GeneratedName } from './api';
import { cutToWord, DASH, generated, hash8, part, textOf } from './parts';

const STEM_LENGTH = 54;

/** `root` is the shared server's own control plane. Destroy matches `/clusters/<path>/` anywhere in a key. */
export const RESERVED_PATHS: readonly string[] = ['root', 'clusters'];

/** The path that Planedeck gives a control plane. Later attempts are for when the earlier ones are taken. */
export function clusterPath({ namespace = '', name }: Ref, attempt = 1): GeneratedName {
  const stem = [part('namespace', namespace), DASH, part('name', name)];
  const seed = attempt === 1 ? `${namespace}/${name}` : `${namespace}/${name}/${attempt}`;
  const path = generated([...cutToWord(stem, STEM_LENGTH), DASH, part('hash', hash8(seed))]);
  return { ...path, truncated: textOf(stem).length > STEM_LENGTH };
}

/** A path that did not come from the rule above, so has no parts to show. */
export function customPath(path: string): GeneratedName {
  return generated([part('path', path)]);
}
