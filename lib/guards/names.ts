import type { Fleet } from '../fleet/fleet';
import { NAME_LABEL } from '../kplane';
import { hostnameFault, labelFault, subdomainFault } from '../kube/dns';
import { isSameRef, type KubeObject } from '../kube/object';
import { kubeconfigSecret, managementNamespace } from '../names/operator';
import {
  hasOperatorFinalizer,
  isOwnedBy,
  isWrittenBeside,
  pathOf,
  wantsManagedEndpoint,
} from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { others, problem, type Problem } from './problem';

function invalid(code: Problem['code'], field: string, subject: string, value: string, fault?: string): Problem[] {
  return fault ? [problem(code, field, `The ${subject} ${JSON.stringify(value)} ${fault}.`)] : [];
}

export function nameProblems(controlPlane: ControlPlane, fleet: Fleet): Problem[] {
  const { namespace, name } = controlPlane.metadata;
  const management = fleet.managementNamespaceOf(controlPlane);
  const secret = kubeconfigSecret(name).value;
  return [
    ...invalid('InvalidName', 'namespace', 'namespace', namespace ?? '', namespace && labelFault(namespace)),
    // Kubernetes would take dots and 253 characters, but the operator puts the name in a namespace's name and a label.
    ...invalid('InvalidName', 'name', 'name', name, labelFault(name)),
    ...invalid('InvalidGeneratedName', 'name', 'management namespace', management, labelFault(management)),
    ...invalid('InvalidGeneratedName', 'name', 'kubeconfig Secret', secret, subdomainFault(secret)),
  ];
}

/** The operator adopts a namespace that is already there, and deletes it along with the control plane. */
function isForeignNamespace(name: string, controlPlane: ControlPlane, fleet: Fleet, isNew: boolean): boolean {
  const metadata = fleet.namespaces.get({ name })?.metadata;
  if (!metadata || metadata.deletionTimestamp) return false;
  if (metadata.labels?.[NAME_LABEL] !== controlPlane.metadata.name) return true;
  // One that comes back to its own data may find the namespace that it left, or that a restore has brought back.
  const claim = fleet.claims.of(pathOf(controlPlane));
  return isNew && !(claim?.seen && claim.holder && isSameRef(claim.holder, controlPlane.metadata));
}

/** `acme/payments-dev` has the management namespace that `acme-payments/dev` needs to come back to its retained data. */
function isKeptForAnother(name: string, controlPlane: ControlPlane, { claims, naming }: Fleet): boolean {
  if (claims.of(pathOf(controlPlane))?.seen) return false;
  const words = `${controlPlane.metadata.namespace}-${controlPlane.metadata.name}`.split('-');
  return words.some((_, index) => {
    const other = { namespace: words.slice(0, index).join('-'), name: words.slice(index).join('-') };
    const hasData = claims.heldBy(claims.holderFor(other)).some(({ seen, underDestroy }) => seen && !underDestroy);
    return hasData && !isSameRef(other, controlPlane.metadata) && managementNamespace(other, naming).value === name;
  });
}

export function managementNamespaceProblems(controlPlane: ControlPlane, fleet: Fleet, isNew: boolean): Problem[] {
  const name = fleet.managementNamespaceOf(controlPlane);
  const taken =
    others(fleet.usersOfManagementNamespace(name), controlPlane).length > 0 ||
    isForeignNamespace(name, controlPlane, fleet, isNew) ||
    (isNew && isKeptForAnother(name, controlPlane, fleet));
  return taken
    ? [problem('ManagementNamespaceShared', 'name', `The management namespace "${name}" is already in use.`)]
    : [];
}

/** Whether the operator, finalizing this control plane, would delete a namespace that holds something of another's. */
export function namespaceDeletionProblems(controlPlane: ControlPlane, fleet: Fleet): Problem[] {
  if (!hasOperatorFinalizer(controlPlane)) return [];
  const name = fleet.managementNamespaceOf(controlPlane);
  const holdsAnothers = others(fleet.usersOfManagementNamespace(name), controlPlane).some(
    ({ status }) => status?.kubeconfigSecretRef?.namespace === name,
  );
  if (!holdsAnothers && !isForeignNamespace(name, controlPlane, fleet, false)) return [];
  const message = `Deleting it would also delete the namespace "${name}", which is not this control plane's alone. A platform admin has to separate them first.`;
  return [problem('ManagementNamespaceShared', 'name', message)];
}

export function hostnameProblems(controlPlane: ControlPlane, fleet: Fleet): Problem[] {
  const hostname = fleet.hostnameOf(controlPlane);
  if (!hostname) return [];
  if ('fault' in hostname) {
    return [problem('HostnameTemplateUnusable', 'className', `The class's hostname template ${hostname.fault}.`)];
  }
  const { value } = hostname;
  const fault = hostnameFault(value);
  if (fault) return invalid('InvalidGeneratedName', 'className', 'hostname', value, fault);
  const taken =
    others(fleet.usersOfHostname(value), controlPlane).length > 0 || !areOwn(fleet.routesFor(value), controlPlane);
  return taken ? [problem('HostnameShared', 'name', `The hostname "${value}" is already in use.`)] : [];
}

/**
 * A managed hostname is made from a cluster path, and the operator's from a name. So a control plane that is named like
 * a path could take another's hostname before they do, or learn from the collision that they exist.
 */
export function borrowedHostnameProblems(controlPlane: ControlPlane, fleet: Fleet): Problem[] {
  const isNamedLikePath = /-[0-9a-f]{8}$/.test(controlPlane.metadata.name);
  if (!isNamedLikePath || wantsManagedEndpoint(controlPlane) || !fleet.hostnameOf(controlPlane)) return [];
  const message =
    'Behind a gateway, a name that ends like a cluster path needs a managed endpoint. Leave out endpointRef.';
  return [problem('InvalidName', 'name', message)];
}

/** Where nothing is going to make a route for it, those that were written by hand beside it are its own. */
function areOwn(routes: KubeObject[], controlPlane: ControlPlane): boolean {
  const { metadata, spec } = controlPlane;
  if (routes.every((route) => isOwnedBy(route, metadata))) return true;
  const bringsItsOwn = spec.endpointRef !== undefined && !wantsManagedEndpoint(controlPlane);
  return bringsItsOwn && routes.every((route) => isWrittenBeside(route, metadata));
}
