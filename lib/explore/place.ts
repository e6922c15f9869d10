import type { Ref } from '../kube/object';
import { qualifiedName } from '../kube/resources';
import { controlPlanePage, withQuery } from '../paths';
import type { TypeView } from './api';

export interface Place {
  type?: string;
  /** Narrows the list. */
  namespace?: string;
  /** Where the list's page begins, if it is not the first, and how many rows come before it. */
  cursor?: string;
  offset?: string;
  /** Set to show the columns of `kubectl get -o wide`. */
  wide?: string;
  /** The open object, as `namespace/name` or a bare name. */
  object?: string;
}

export function typeName({ resource, group }: TypeView): string {
  return qualifiedName({ plural: resource, group });
}

export function explorePage(controlPlane: Ref, place: Place): string {
  return withQuery(`${controlPlanePage(controlPlane)}/explore`, place);
}
