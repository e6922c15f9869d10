import { stringify, type ScalarTag, type Tags } from 'yaml';
import { isMap } from '../json';
import type { KubeObject } from './object';
import { KUBECTL_SCALARS } from './yaml-scalars';

/** kubectl refuses these, or takes them for line breaks. */
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

function quoted(text: string): string {
  return JSON.stringify(text).replace(UNPRINTABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Text that the package would write in a way that kubectl reads differently, or not at all. */
const AWKWARD_TEXT: ScalarTag = {
  tag: 'awkward',
  default: true,
  identify: (value) =>
    typeof value === 'string' && (/^(<<|=)$|^\s|\t|\r|[ ]\n|\n +$/.test(value) || value.search(UNPRINTABLE) >= 0),
  resolve: String,
  stringify: ({ value }) => quoted(value as string),
};

/** The package takes seconds over tens of thousands of labels, during which no other request is served. */
const LONG_MAP: ScalarTag = {
  tag: 'long-map',
  default: true,
  identify(value) {
    const entries = isMap(value) ? Object.entries(value) : [];
    return entries.length > 1000 && entries.every(([key, text]) => key.length < 500 && typeof text === 'string');
  },
  resolve: String,
  stringify: ({ value }, { indent }) =>
    Object.entries(value as Record<string, string>)
      .map(([key, text]) => `\n${indent}${quoted(key)}: ${quoted(text)}`)
      .join(''),
};

/** Text is quoted wherever kubectl, or a reader of YAML 1.1, would take it for anything else. */
export function toYaml(value: unknown): string {
  const customTags = (tags: Tags): Tags => [
    AWKWARD_TEXT,
    LONG_MAP,
    ...tags.filter((tag) => typeof tag === 'string' || !tag.tag.endsWith(':merge')),
    ...KUBECTL_SCALARS,
  ];
  return stringify(value, { version: '1.1', customTags, lineWidth: 0, aliasDuplicateObjects: false });
}

/** An object as `kubectl get -o yaml` shows it. */
export function objectYaml({ apiVersion, kind, metadata, ...rest }: KubeObject): string {
  return toYaml({ apiVersion, kind, metadata: { ...metadata, managedFields: undefined }, ...rest });
}

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
/** `<hash of what the object depends on>-<attempt>`. kplane's operator does not read it, but reconciles when it changes. */
export const WAKE_ANNOTATION = 'planedeck.dev/wake';

/** An object as it belongs in a GitOps repository: without anything that the cluster wrote. */
export function manifestYaml(object: KubeObject): string {
  const { name, namespace, labels } = object.metadata;
  const kept = Object.entries(object.metadata.annotations ?? {}).filter(
    ([key]) => key !== LAST_APPLIED && key !== WAKE_ANNOTATION,
  );
  const annotations = kept.length > 0 ? Object.fromEntries(kept) : undefined;
  const manifest = { ...object, metadata: { name, namespace, labels, annotations }, status: undefined };
  return objectYaml(manifest);
}
