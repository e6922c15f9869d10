import { NO_NAMESPACE } from '../paths';
import { CONTROL_PLANES } from '../schemas/kinds';
import type { Deed } from './record';

/** A write that an API server accepted. */
export interface Write {
  method: string;
  path: string;
  /** Of the object that was sent. */
  kind?: string;
  name?: string;
  /** It went to the management cluster with the user's own credentials. */
  asCaller: boolean;
}

export interface Exchange {
  method: string;
  /** Under `/api/v1`. */
  path: string;
  succeeded: boolean;
  writes: Write[];
  /** What the route said of itself, if anything. */
  told: Deed[];
}

const VERBS: Record<string, string> = { POST: 'created', DELETE: 'deleted' };

const NOUNS: Record<string, string> = {
  controlplanes: 'the control plane',
  controlplaneregistrations: 'the Registration',
  controlplaneendpoints: 'the Endpoint',
  controlplaneclasses: 'the class',
  blueprints: 'the Blueprint',
  clusterblueprints: 'the ClusterBlueprint',
};

/** Calls whose point is not the objects that they write. */
const PHRASES: [RegExp, string][] = [
  [/^\/namespaces\/[^/]+\/control-planes\/[^/]+\/fixes\/([^/]+)$/, 'applied the fix $1'],
  [/^\/namespaces\/[^/]+\/control-planes\/[^/]+\/rotate$/, 'rotated the credentials'],
  [/^\/retained-data\/([^/]+)\/purge$/, 'purged the retained data at $1'],
  [/^\/migrations$/, 'started a migration'],
  [/^\/migrations\/([^/]+)\/resume$/, 'resumed the migration $1'],
  [/^\/migrations\/([^/]+)\/rollback$/, 'began to roll back the migration $1'],
  [/^\/migrations\/([^/]+)\/backup$/, 'deleted the backup of the migration $1'],
  [/^\/migrations\/([^/]+)\/cleanup$/, 'removed what the migration $1 left behind'],
];

/**
 * What a call did, for the activity record. A call is a change if it wrote something, so a new route needs no entry
 * here, and a preview or a dry run cannot be mistaken for one.
 */
export function deedsOf({ method, path, succeeded, writes, told }: Exchange): Deed[] {
  const [, namespace, controlPlane, rest] = /^\/namespaces\/([^/]+)(?:\/control-planes\/([^/]+)(.*))?/.exec(path) ?? [];
  const place = { namespace: namespace === NO_NAMESPACE ? undefined : namespace, controlPlane };
  if (method === 'GET') {
    if (!succeeded) return [];
    return rest === '/kubeconfig' ? [{ ...place, action: 'downloaded the kubeconfig' }] : told;
  }

  const objects = writes.filter(({ asCaller }) => asCaller).map((write) => deedOf(write, place));
  // What a call wrote for the user before it failed is changed all the same.
  if (!succeeded) return objects;
  if (told.length > 0 || writes.length === 0) return told;
  const [pattern, phrase = ''] = PHRASES.find(([each]) => each.test(path)) ?? [];
  if (pattern) return [{ ...place, action: path.replace(pattern, phrase) }];
  return objects.length > 0 ? objects : [{ ...place, action: `called ${method} ${path}` }];
}

function deedOf({ method, path, kind, name: sent }: Write, place: Omit<Deed, 'action'>): Deed {
  const [, namespace, plural = '', named] =
    /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?/.exec(path) ?? [];
  const name = named ? decodeURIComponent(named) : (sent ?? '');
  const nearby = namespace === place.namespace ? place.controlPlane : undefined;
  return {
    namespace,
    controlPlane: plural === CONTROL_PLANES.plural ? name : nearby,
    action: `${VERBS[method] ?? 'changed'} ${NOUNS[plural] ?? (kind ? `the ${kind}` : plural)} ${name}`,
    restricted: plural === 'rolebindings' || undefined,
  };
}
