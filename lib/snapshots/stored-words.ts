import type { Settings } from './settings';
import type { StoredSnapshot } from './stored';
import type { Adoption } from './stored-api';

/* For the pages and the CLI, so it loads no schema. */

export const storedOwner = ({ namespace, controlPlane, clusterPath }: StoredSnapshot): string =>
  controlPlane ? `${namespace}/${controlPlane}` : namespace || clusterPath;

export const storedState = ({ isProven, isComplete }: StoredSnapshot): 'Complete' | 'Partial' | 'Unproven' =>
  !isProven ? 'Unproven' : isComplete ? 'Complete' : 'Partial';

export const describeSettings = ({ className, deletionPolicy }: Settings): string =>
  `${className ? `Class ${className}` : 'No class'}, ${deletionPolicy}`;

export function describeAdoption({ id, namespace, controlPlane, keptUntil }: Adoption): string {
  return keptUntil
    ? `${namespace} now has the snapshot ${id}, until ${keptUntil.slice(0, 10)}. To clone it: planedeck create NAME -n ${namespace} --from-snapshot ${id}`
    : `The snapshot ${id} is now one of those of ${namespace}/${controlPlane}.`;
}
