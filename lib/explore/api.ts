import type { EventView } from '../kube/events';
import type { Ref } from '../kube/object';
import { qualifiedName } from '../kube/resources';
import type { Origin } from '../mapper/type';
import { controlPlanePage, withQuery } from '../paths';
import type { Scope } from '../schemas/crd';
import type { List } from '../schemas/replies';

export interface TypeView {
  group: string;
  version: string;
  kind: string;
  resource: string;
  scope: Scope;
  origin: Origin;
  shortNames: readonly string[];
  /** All that are served, the default first. */
  versions: string[];
  listable: boolean;
}

export interface TypeList extends List<TypeView> {
  /** The group versions that did not answer. */
  unavailable: readonly string[];
}

export interface ObjectTable {
  /** `wide` ones are those that kubectl shows with `-o wide`. */
  columns: { name: string; description: string; wide: boolean }[];
  items: (Ref & { cells: string[] })[];
  nextCursor: string | null;
  /** How many follow this page, where the server says. */
  remaining: number | null;
}

export interface ObjectPage extends ObjectTable {
  type: TypeView;
}

export interface ObjectDetail {
  type: TypeView;
  yaml: string;
  /** Something that may hold a Secret's values was left out. */
  redacted: boolean;
  /** Null if they could not be read. */
  events: EventView[] | null;
}

export interface Count {
  count: number;
  /** False if the server said only that there are more. */
  exact: boolean;
}

/** What a control plane holds. */
export interface Contents {
  namespaces: Count & { names: string[] };
  objects: Count;
  /** Every custom type, and the built-in ones that have objects, largest first. */
  types: (Count & { name: string; origin: Origin })[];
  /** The types and group versions that could not be looked at. */
  uncounted: string[];
}

export interface Rotation {
  rotatedAt: string;
  /** The control plane was seen to answer 401 to the old token. */
  oldTokenRefused: boolean;
}

export interface Place {
  type?: string;
  /** Narrows the list. */
  namespace?: string;
  /** The open object, as `namespace/name` or a bare name. */
  object?: string;
}

export function typeName({ resource, group }: TypeView): string {
  return qualifiedName({ plural: resource, group });
}

export function explorePage(controlPlane: Ref, place: Place): string {
  return withQuery(`${controlPlanePage(controlPlane)}/explore`, place);
}
