import type { z } from 'zod';
import { isRenewed } from '../../kube/lease';
import { keyOf, nameOf } from '../../kube/object';
import { parseCount } from '../../kube/quota';
import { clusterScoped } from '../../schemas/crd';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '../../schemas/kinds';
import { controlPlaneSchema, endpointSchema, registrationSchema } from '../../schemas/kplane';
import { splitByScope } from '../../schemas/scope';
import type { Issue } from '../api';
import { issue } from '../issue';
import { idOf, isControlPlane, TENANT_RESOURCES, without, type TenantObject, type Transition } from '../layout';
import { describeOperator, memoryLimitOf } from '../operator';
import type { Placed } from '../place';
import type { ScopeBody } from '../requests';
import type { Survey } from '../survey';

export function crdChecks({ crds }: Survey): Issue[] {
  const legacy = clusterScoped(crds);
  const foreign = legacy.filter(({ spec }) =>
    spec.versions.some(({ name, served, storage }) => (name === CONTROL_PLANES.version ? !served : storage)),
  );
  return [
    ...issue('NothingToMigrate', legacy.length > 0 ? [] : TENANT_RESOURCES.map(({ kind }) => kind)),
    ...issue('CrdBeingDeleted', crds.filter(({ metadata }) => metadata.deletionTimestamp).map(nameOf)),
    ...issue('UnknownCrdVersion', foreign.map(nameOf)),
  ];
}

export function assignmentChecks({ objects }: Survey, { assignments = {} }: ScopeBody, placed: Placed): Issue[] {
  const isLegacy = (object: TenantObject): boolean => isControlPlane(object) && !object.metadata.namespace;
  const names = new Set(objects.filter(isLegacy).map(nameOf));
  const unknown = Object.keys(assignments).filter((name) => !names.has(name));
  const hidden = placed.placements.flatMap(({ object, namespaces }) => (namespaces[0] === 'default' ? [] : object));
  return [
    ...issue('Unassigned', placed.unassigned.map(nameOf)),
    ...issue('UnknownName', unknown),
    ...issue('HiddenFromCli', hidden.filter(isLegacy).map(nameOf)),
    ...issue('Unreferenced', placed.unused.map(idOf)),
  ];
}

const SCHEMAS: Record<string, z.ZodType> = {
  [CONTROL_PLANES.kind]: controlPlaneSchema,
  [ENDPOINTS.kind]: endpointSchema,
  [REGISTRATIONS.kind]: registrationSchema,
};

/** Fields that are marked as making sense only cluster-wide. Status is left out, since the operator writes it anew. */
export function outwardChecks({ from, to }: Transition): Issue[] {
  const fields = without(to.objects, from.objects).flatMap((object) => {
    const schema = SCHEMAS[object.kind ?? ''];
    return (schema ? splitByScope(schema, { spec: object.spec }, 'Namespaced').foreign : [])
      .filter(({ value }) => value !== '' && value !== object.metadata.namespace)
      .map(({ path, value }) => `${idOf(object)}: ${path} is ${String(value)}`);
  });
  return issue('PointsOutsideNamespace', fields);
}

const MEBIBYTE = 2 ** 20;

/*
 * Fitted to the peak resident memory of operator v0.0.3, in one run each. About 40 MiB of each peak is the program's
 * file, so the estimate errs high.
 * - 100 control planes, and 0.5, 8.4, 16.4, 32.4 or 64.4 MiB of Secrets: 62, 83, 124, 192 and 381 MiB.
 * - 500 or 2,000 control planes, and only their kubeconfigs: 74 and 114 MiB.
 * - 500 control planes, after a migration to a namespaced build: 82 MiB.
 */
const BASE_BYTES = 64 * MEBIBYTE;
const MEMORY_PER_SECRET_BYTE = 5;
/** A second kubeconfig Secret, since the old one stays, and a share of the backup. */
const ADDED_BYTES_PER_CONTROL_PLANE = 6 * 1024;

/** The peak resident memory of kplane's operator after a migration, from the size of all Secrets before it. */
function operatorMemory(controlPlanes: number, secretBytes: number): number {
  return BASE_BYTES + MEMORY_PER_SECRET_BYTE * (secretBytes + controlPlanes * ADDED_BYTES_PER_CONTROL_PLANE);
}

/** The advice leaves room for the fleet to grow. */
const HEADROOM = 1.5;

export function operatorChecks(survey: Survey, image: string | undefined): Issue[] {
  const { operators, operatorLeases, takenAt } = survey;
  const found = operators.map(describeOperator);
  const running = new Set(found.filter(({ replicas }) => replicas > 0).map(({ namespace }) => namespace));
  const strays = operatorLeases.filter(
    (lease) => isRenewed(lease, takenAt) && !running.has(lease.metadata.namespace ?? ''),
  );
  return [
    ...issue('SeveralOperators', found.length > 1 ? found.map(keyOf) : []),
    ...issue(
      'OperatorLeaseHeld',
      strays.map(({ metadata }) => `Lease ${keyOf(metadata)}`),
    ),
    ...issue(
      'OldOperatorImage',
      found.filter((operator) => operator.image === image).map((operator) => operator.image),
    ),
    ...memoryShortfalls(survey),
    ...issue('NoOperator', found.length === 0 ? ['Deployment'] : []),
    ...issue('OperatorLeftStopped', image ? [] : found.map(keyOf)),
  ];
}

function memoryShortfalls({ operators, objects, secretBytes }: Survey): Issue[] {
  const needed = operatorMemory(objects.filter(isControlPlane).length, secretBytes);
  const mebibytes = (bytes: number): number => Math.ceil(bytes / MEBIBYTE);
  const advised = Math.ceil(mebibytes(needed * HEADROOM) / 64) * 64;
  return operators.flatMap((deployment) => {
    const limit = memoryLimitOf(deployment) ?? '0';
    const { namespace, name, container } = describeOperator(deployment);
    // Kubernetes takes a limit of zero for none.
    const isShort = parseCount(limit) > 0 && parseCount(limit) < needed;
    return issue('OperatorMemory', isShort ? [keyOf(deployment.metadata)] : [], {
      message: `The new operator may be killed for lack of memory. It caches every Secret of the cluster (${mebibytes(secretBytes)} MiB now), so it will need about ${mebibytes(needed)}Mi, and its limit is ${limit}.`,
      remedy: `Raise the limit with "kubectl --namespace ${namespace} set resources deployment/${name} --containers ${container} --limits memory=${advised}Mi", and in the manifest that the Deployment comes from.`,
    });
  });
}
