import { isMap } from '../json';
import { isSystemKey } from '../kube/labels';
import type { KubeObject } from '../kube/object';
import type { Resource } from '../kube/resources';
import { CONTROL_PLANES } from '../schemas/kinds';
import {
  CLASS_ANNOTATIONS,
  EXPIRY_ANNOTATION,
  KEEP_ANNOTATION,
  PROTECTED_ANNOTATION,
  SCHEDULE_ANNOTATIONS,
} from '../schemas/lifetime';
import type { ActivityEvent } from './record';

/** How each kind is named. Values are shown only for kinds that every reader of their activity may read. */
const KINDS: Record<string, { noun: string; showsValues?: true }> = {
  ControlPlane: { noun: 'control plane', showsValues: true },
  ControlPlaneClass: { noun: 'class', showsValues: true },
  ControlPlaneRegistration: { noun: 'Registration' },
  ControlPlaneEndpoint: { noun: 'Endpoint' },
};

const FIELD_NAMES: Record<string, string> = {
  'classRef.name': 'the class',
  'virtual.clusterPath': 'the cluster path',
  deletionPolicy: 'the deletion policy',
};

/** Planedeck's own annotations, whose values are shown. */
const ANNOTATION_NAMES: Record<string, string> = {
  [EXPIRY_ANNOTATION]: 'the expiry',
  [KEEP_ANNOTATION]: 'the time until which it is kept while idle',
  [PROTECTED_ANNOTATION]: 'the protection',
  [SCHEDULE_ANNOTATIONS.every]: 'the time between snapshots',
  [SCHEDULE_ANNOTATIONS.keep]: 'the number of snapshots kept',
  [CLASS_ANNOTATIONS.defaultLifetime]: 'the default lifetime',
  [CLASS_ANNOTATIONS.maxLifetime]: 'the maximum lifetime',
  [CLASS_ANNOTATIONS.allowDestroy]: 'allow-destroy',
  [CLASS_ANNOTATIONS.sleepAfter]: 'the time until controllers sleep',
  [CLASS_ANNOTATIONS.default]: 'the mark as default',
  [CLASS_ANNOTATIONS.maxIdle]: 'the maximum idle time',
  [CLASS_ANNOTATIONS.maxObjects]: 'the limit on objects',
  [CLASS_ANNOTATIONS.maxBytes]: 'the limit on bytes',
  [CLASS_ANNOTATIONS.maxRequestRate]: 'the limit on requests a second',
};

type Written = KubeObject & { spec?: object };

/** The entry for a write of one object, or none if it changed nothing. One side is missing for a create or a delete. */
export function writeEvents(
  { kind }: Resource,
  before: Written | undefined,
  after: Written | undefined,
): ActivityEvent[] {
  const { metadata, spec } = (after ?? before) as Written & { spec?: { controlPlaneRef?: { name?: string } } };
  const { noun = kind, showsValues = false } = KINDS[kind] ?? {};
  const isControlPlane = kind === CONTROL_PLANES.kind;
  const place = {
    namespace: metadata.namespace,
    controlPlane: isControlPlane ? metadata.name : spec?.controlPlaneRef?.name,
  };
  const subject = `the ${noun} ${metadata.name}`;
  if (!before || !after) return [{ ...place, action: `${after ? 'created' : 'deleted'} ${subject}` }];

  const [old, next] = [fieldsOf(before), fieldsOf(after)];
  const changes = [...new Set([...next.keys(), ...old.keys()])].flatMap((field) => {
    const value = next.get(field);
    if (JSON.stringify(value) === JSON.stringify(old.get(field))) return [];
    if (value === undefined) return `removed ${field}`;
    const isShown = showsValues && typeof value !== 'object' && !field.startsWith('the annotation');
    return isShown ? `set ${field} to ${value === '' ? '""' : value}` : `changed ${field}`;
  });
  // An entry about a control plane is shown beside its name.
  return changes.length > 0
    ? [{ ...place, action: (isControlPlane ? '' : `edited ${subject}: `) + changes.join(', ') }]
    : [];
}

/** What a user can change in an object, by the words that name it. */
function fieldsOf({ metadata: { labels = {}, annotations = {} }, spec = {} }: Written): Map<string, unknown> {
  const leavesOf = (value: unknown, path: string[]): [string, unknown][] =>
    isMap(value)
      ? Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]))
      : [[FIELD_NAMES[path.join('.')] ?? path.join('.'), value]];
  return new Map([
    ...leavesOf(spec, []),
    ...Object.entries(labels).map(([key, value]) => [`the label ${key}`, value] as const),
    ...Object.entries(annotations).map(
      ([key, value]) => [(isSystemKey(key) && ANNOTATION_NAMES[key]) || `the annotation ${key}`, value] as const,
    ),
  ]);
}
