import { parseHttpUrl, pathsNamedBy, URL_KINDS, writtenUrl } from '../endpoints/urls';
import type { Fleet } from '../fleet/fleet';
import { isManagedByPlanedeck } from '../kube/object';
import { kubeconfigSecret } from '../names/operator';
import { isOwnedBy, pathOf, targetOf, wantsManagedEndpoint } from '../schemas/control-plane';
import type { ControlPlane, Endpoint, Registration } from '../schemas/kplane';
import { otherClassesIn } from './classes';
import { managementNamespaceProblems } from './names';
import { problem, type Problem } from './problem';

export function classProblems(controlPlane: ControlPlane, fleet: Fleet): Problem[] {
  const { classRef, mode = 'Virtual' } = controlPlane.spec;
  if (!classRef?.name) return [];
  const name = JSON.stringify(classRef.name);
  const itsClass = fleet.classOf(controlPlane);
  if (!itsClass) {
    const message = `There is no class named ${name}. ${otherClassesIn(controlPlane.metadata.namespace, fleet)}`;
    return [problem('ClassNotFound', 'className', message)];
  }
  const { modesAllowed = [] } = itsClass.spec;
  if (modesAllowed.length === 0 || modesAllowed.includes(mode)) return [];
  return [
    problem(
      'ModeNotAllowed',
      'className',
      `The class ${name} allows only ${modesAllowed.join(' and ')} control planes.`,
    ),
  ];
}

/** The operator uses an Endpoint's URLs as written, and issues admin credentials wherever they lead. */
export function urlProblems(endpoint: Endpoint, clusterPath: string): Problem[] {
  if (!writtenUrl(endpoint, 'external')) {
    return [problem('InvalidEndpointUrl', 'endpointRef', `The Endpoint "${endpoint.metadata.name}" holds no URL.`)];
  }
  const sources = URL_KINDS.flatMap((kind) => writtenUrl(endpoint, kind) ?? []);
  return [...new Map(sources.map(({ field, written }) => [field, written]))].flatMap(([field, written]) => {
    const subject = `${field} of the Endpoint "${endpoint.metadata.name}"`;
    if (!parseHttpUrl(written))
      return [problem('InvalidEndpointUrl', 'endpointRef', `${subject} is not an http(s) URL.`)];
    if (pathsNamedBy(written).every((named) => named === clusterPath)) return [];
    return [
      problem('EndpointPathMismatch', 'endpointRef', `${subject} names a cluster path other than "${clusterPath}".`),
    ];
  });
}

export function endpointProblems(controlPlane: ControlPlane, fleet: Fleet, isNew: boolean): Problem[] {
  const endpoint = fleet.endpointOf(controlPlane);
  if (!endpoint) return [];
  const leftOver =
    isNew &&
    wantsManagedEndpoint(controlPlane) &&
    isManagedByPlanedeck(endpoint) &&
    isOwnedBy(endpoint, controlPlane.metadata);
  return leftOver ? [] : urlProblems(endpoint, pathOf(controlPlane));
}

export function registrationProblems(registration: Registration, fleet: Fleet): Problem[] {
  const { metadata, spec } = registration;
  const target = fleet.controlPlanes.get(targetOf(registration));
  const endpoint = fleet.endpointOf(registration);
  const problems = target && endpoint ? urlProblems(endpoint, pathOf(target)) : [];

  const { namespace = '', name = '' } = spec.kubeconfigSecretRef ?? {};
  const isOwn = target && ownsNamespace(target, namespace, fleet) && !isAnothersKubeconfig(name, target);
  if (!namespace || namespace === metadata.namespace || isOwn) return problems;
  const message = `The Secret ${JSON.stringify(`${namespace}/${name}`)} is outside this namespace, and not its control plane's own.`;
  return [...problems, problem('CrossNamespaceSecretRef', 'kubeconfigSecretRef', message)];
}

/** A Registration can outlive its control plane, and the management namespace's name may then fall to another. */
function isAnothersKubeconfig(secret: string, { metadata, status }: ControlPlane): boolean {
  const own = [kubeconfigSecret(metadata.name).value, status?.kubeconfigSecretRef?.name];
  return /^(controlplane|cp)-.*-kubeconfig/.test(secret) && !own.includes(secret);
}

function ownsNamespace(controlPlane: ControlPlane, namespace: string, fleet: Fleet): boolean {
  return (
    fleet.managementNamespaceOf(controlPlane) === namespace &&
    managementNamespaceProblems(controlPlane, fleet, false).length === 0
  );
}
