import { z } from 'zod';
import { NAME_LABEL } from '../kplane';
import type { KubeObject, ObjectMeta } from '../kube/object';
import { namedObject } from '../named-object';
import { managementNamespace } from '../names/operator';
import { NAMING_PROFILES } from '../schemas/enums';
import type { Effect } from '../plan/api';
import { onlyInBackup } from './abandon';
import type { MigrationView } from './api';
import { isControlPlane, isRegistration, type Layout, type TenantObject } from './layout';

export const leftoverSchema = namedObject('Leftover', {
  name: z.string(),
  /** Why it has to stay, if it does. */
  keptBecause: z.string().optional(),
});
export type Leftover = z.infer<typeof leftoverSchema>;

/**
 * The management namespaces that a migration left behind: those that the operator made for a control plane where it
 * no longer is. One that anything still names, or that the operator could yet choose, is kept.
 */
export function leftovers(left: Layout, live: TenantObject[], namespaces: KubeObject[], prefix: string): Leftover[] {
  const possibleFor = (object: TenantObject): string[] =>
    isControlPlane(object)
      ? [
          object.status?.kubeconfigSecretRef?.namespace ?? '',
          ...NAMING_PROFILES.filter((profile) => profile !== 'cluster').map(
            (profile) => managementNamespace(object.metadata, { profile, prefix }).value,
          ),
        ]
      : [];

  const inUse = new Set(live.flatMap(possibleFor));
  const madeFor = new Map(left.objects.flatMap((object) => possibleFor(object).map((name) => [name, object] as const)));
  const reasons = new Map<string | undefined, string>();
  for (const object of live) {
    const { namespace, name } = object.metadata;
    reasons.set(namespace, `It holds the ${object.kind} ${name}.`);
    if (!isRegistration(object)) continue;
    for (const secret of [object.spec.kubeconfigSecretRef, object.status?.resolvedKubeconfigSecretRef]) {
      if (secret) reasons.set(secret.namespace, `The Registration ${name} names a Secret in it.`);
    }
  }

  return namespaces
    .map(({ metadata }) => metadata)
    .filter(({ name, labels, deletionTimestamp }) => {
      const owner = madeFor.get(name)?.metadata.name;
      return owner !== undefined && labels?.[NAME_LABEL] === owner && !inUse.has(name) && !deletionTimestamp;
    })
    .map(({ name }) => ({ name, keptBecause: reasons.get(name) }));
}

export function cleanupEffects(namespaces: ObjectMeta[]): Effect[] {
  const note =
    "The old kubeconfig Secrets go too, with anything else that was put there. No control plane's data is touched.";
  return namespaces.map(({ name, uid }) => ({ type: 'erased', what: 'management namespace', name, pin: uid, note }));
}

export function backupDeletionEffects({ id, hasBackup, whereabouts = [] }: MigrationView): Effect[] {
  if (!hasBackup) return [];
  const note = 'Only this backup holds it. The data at the cluster path is kept.';
  return [
    { type: 'erased', what: 'backup', name: id, note: 'A rollback then needs a copy that you have downloaded.' },
    ...onlyInBackup(whereabouts).map(({ name, clusterPath }): Effect => ({
      type: 'erased',
      what: 'control plane',
      part: 'definition',
      name,
      pin: clusterPath,
      note,
    })),
  ];
}
