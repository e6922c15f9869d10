import { OPERATOR_FINALIZER } from '../../kplane';
import { keyOf } from '../../kube/object';
import { SECRETS } from '../../kube/resources';
import { managementNamespace } from '../../names/operator';
import { acknowledgeable, issue, type PlanIssues } from '../issue';
import { idOf, isControlPlane, isEndpoint, isRegistration, without } from '../layout';
import { dependentId, type Placement, type Relocation } from '../relocate';
import type { Survey } from '../survey';

export function objectChecks(survey: Survey, placements: Placement[], { from, to, disowned }: Relocation): PlanIssues {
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

  return {
    blockers: [
      ...issue(
        'MissingPermission',
        survey.denials,
        'The run needs rights that you lack.',
        'Run it as a cluster admin.',
      ),
      ...issue(
        'BeingDeleted',
        live.filter(({ metadata }) => metadata.deletionTimestamp).map(idOf),
        'An object is being deleted, and would skip its deletion policy.',
        'Wait until it has gone.',
      ),
      ...acknowledgeable(
        issue(
          'UnsearchedApi',
          survey.unsearched,
          'These APIs could not be read. Whatever a control plane owns in them would be garbage-collected.',
          'Repair them, or acknowledge that they hold nothing of the kind.',
        ),
      ),
    ],
    warnings: [
      ...issue(
        'ForeignFinalizer',
        arriving.filter(({ metadata }) => metadata.finalizers?.some((name) => name !== OPERATOR_FINALIZER)).map(idOf),
        "Another controller's finalizer is carried over. That controller will see the old object vanish and a new one appear.",
        'Stop it for the duration if it cleans up when an object goes.',
      ),
      ...issue(
        'OwnerDropped',
        disowned.filter(({ resource }) => resource.kind !== SECRETS.kind).map(dependentId),
        'These lose their owner, because an ownerReference cannot cross namespaces.',
        'They are kept. Delete them yourself when their control plane goes.',
      ),
      ...issue(
        'SecretNoLongerRenewed',
        stale.map(idOf),
        'A Registration names a Secret in an old management namespace, whose token the operator will stop renewing.',
        'Clear its kubeconfigSecretRef afterwards, so that it follows its control plane.',
      ),
      ...issue(
        'DanglingReference',
        dangling.map(idOf),
        'These refer to an Endpoint or a control plane that will not be in their namespace.',
        'Create it there afterwards, or correct the reference.',
      ),
    ],
  };
}
