import { isMap } from '../json';
import { FIELD_MANAGER, type ObjectMeta, type OwnerReference } from '../kube/object';
import { canonicalText, valueAt, withValue, type Content, type Path } from './values';

/* Who owns which fields of an object, as its managedFields say. */

export type FieldOwner = NonNullable<ObjectMeta['managedFields']>[number];

export const CONTROLLER_MANAGER = 'kube-controller-manager';
/** A restore writes under this name what it takes back before it ends. */
export const PASSING_MANAGER = 'planedeck-restore';

/** What these own changes as they work, and no `kubectl apply` or `helm upgrade` depends on it. */
const CONTROLLERS = new Set([
  CONTROLLER_MANAGER,
  'clusterrole-aggregation-controller',
  'kube-apiserver',
  'kube-scheduler',
  'kubelet',
  PASSING_MANAGER,
]);
const OWNER_KEYS = ['fieldsV1', 'f:metadata', 'f:ownerReferences'];

export const fieldOwnersOf = ({ metadata }: Content): FieldOwner[] => metadata.managedFields ?? [];
export const isController = ({ manager = '' }: FieldOwner): boolean => CONTROLLERS.has(manager);
export const isOfStatus = ({ subresource }: FieldOwner): boolean => subresource === 'status';

/** Equal for two lists in which the same managers own the same fields, whenever they wrote them. */
export const ownershipText = (owners: FieldOwner[]): string =>
  owners
    .map((owner) => canonicalText({ ...owner, time: undefined }))
    .sort()
    .join();

/** The same without Kubernetes' own controllers. */
export const toolsText = (object: Content): string =>
  ownershipText(fieldOwnersOf(object).filter((owner) => !isController(owner)));

export function owns({ fieldsV1 }: FieldOwner, path: Path): boolean {
  let fields: unknown = fieldsV1;
  for (const key of path) {
    const inner = valueAt(fields, `f:${key}`);
    // A map that is owned as a whole lists none of its keys.
    if (inner === undefined) return fields !== fieldsV1 && isMap(fields) && Object.keys(fields).length === 0;
    fields = inner;
  }
  return true;
}

export const isSetByController = (object: Content, ...path: Path): boolean =>
  fieldOwnersOf(object).some((owner) => isController(owner) && owns(owner, path));

/** Whose name a write is made under. If that manager owned everything, the write alone restores the ownership. */
export function fieldManagerOf(object: Content, subresource?: 'status'): string {
  return (
    fieldOwnersOf(object).find((owner) => (owner.subresource || undefined) === subresource)?.manager || FIELD_MANAGER
  );
}

/** The object with these owners in place of its own. Its managedFields name each owner by UID, so they change too. */
export function withOwners(saved: Content, references: OwnerReference[]): Content {
  const { ownerReferences = [], managedFields } = saved.metadata;
  if (ownerReferences.length === 0) return saved;
  const keyOf = ({ uid }: OwnerReference): string => `k:${JSON.stringify({ uid })}`;
  const keys = new Map(
    ownerReferences.map((old) => {
      const { apiVersion, kind, name } = old;
      const now = references.find((each) => each.apiVersion === apiVersion && each.kind === kind && each.name === name);
      return [keyOf(old), keyOf(now ?? old)];
    }),
  );
  const rekeyed = (owner: FieldOwner): FieldOwner => {
    const fields = valueAt(owner, ...OWNER_KEYS);
    if (!isMap(fields)) return owner;
    const entries = Object.entries(fields).map(([key, value]) => [keys.get(key) ?? key, value]);
    return withValue(owner, OWNER_KEYS, Object.fromEntries(entries));
  };
  const metadata = {
    ...saved.metadata,
    ownerReferences: references.length > 0 ? references : undefined,
    managedFields: managedFields?.map(rekeyed),
  };
  return { ...saved, metadata };
}
