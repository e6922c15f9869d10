import { OPERATOR_FINALIZER } from '../../kplane';
import { gitOpsToolOf } from '../../kube/gitops';
import { keyOf, type KubeObject } from '../../kube/object';
import { SECRETS } from '../../kube/resources';
import { managementNamespace } from '../../names/operator';
import type { Issue } from '../api';
import { issue } from '../issue';
import { byId, idOf, isControlPlane, isEndpoint, isRegistration, portable, without } from '../layout';
import { dependentId, type Placement, type Relocation } from '../relocate';
import type { Survey } from '../survey';

export function objectChecks(survey: Survey, placements: Placement[], { from, to, disowned }: Relocation): Issue[] {
  const live = placements.map(({ object }) => object);
  const arriving = without(to.objects, from.objects);

  const outgrown = new Set(
    arriving.filter(isControlPlane).flatMap(({ metadata, status }) => {
      const current = status?.kubeconfigSecretRef?.namespace;
      return current && current !== managementNamespace(metadata, survey.naming).value ? current : [];
    }),
  );
  const registrations = to.objects.filter(isRegistration);
  const stale = registrations.filter(({ spec }) => outgrown.has(spec.kubeconfigSecretRef?.namespace ?? ''));

  const endpoints = new Set(to.objects.filter(isEndpoint).map(({ metadata }) => keyOf(metadata)));
  const controlPlanes = new Set(to.objects.filter(isControlPlane).map(({ metadata }) => keyOf(metadata)));
  const dangling = to.objects.filter(
    ({ metadata, spec }) =>
      ('endpointRef' in spec &&
        spec.endpointRef &&
        !endpoints.has(keyOf({ ...metadata, name: spec.endpointRef.name }))) ||
      ('controlPlaneRef' in spec && !controlPlanes.has(keyOf({ ...metadata, name: spec.controlPlaneRef.name ?? '' }))),
  );

  const planned = byId(arriving);
  const orphaned = placements.filter(({ object, namespaces }) => {
    const copies = namespaces.flatMap((home) => planned.get(idOf(portable(object, home))) ?? []);
    return portable(object).metadata.ownerReferences && copies.some(({ metadata }) => !metadata.ownerReferences);
  });

  return [
    ...issue('MissingPermission', survey.denials),
    ...issue('BeingDeleted', live.filter(({ metadata }) => metadata.deletionTimestamp).map(idOf)),
    ...issue('UnsearchedApi', survey.unsearched),
    ...issue(
      'ForeignFinalizer',
      arriving.filter(({ metadata }) => metadata.finalizers?.some((name) => name !== OPERATOR_FINALIZER)).map(idOf),
    ),
    ...issue('OwnerDropped', [
      ...disowned.filter(({ resource }) => resource.kind !== SECRETS.kind).map(dependentId),
      ...orphaned.map(({ object }) => idOf(object)),
    ]),
    ...issue('SecretNoLongerRenewed', stale.map(idOf)),
    ...issue('DanglingReference', dangling.map(idOf)),
  ];
}

function toolOf(object: KubeObject): string | undefined {
  const marks = { ...object.metadata.labels, ...object.metadata.annotations };
  const isHelms =
    'meta.helm.sh/release-name' in marks ||
    'helm.sh/chart' in marks ||
    marks['app.kubernetes.io/managed-by'] === 'Helm';
  return gitOpsToolOf(object) ?? (isHelms ? 'Helm' : undefined);
}

export function gitOpsChecks(objects: KubeObject[]): Issue[] {
  const managed = objects.flatMap((object) => {
    const tool = toolOf(object);
    return tool ? `${idOf(object)} (${tool})` : [];
  });
  return issue('GitOpsManaged', managed);
}
