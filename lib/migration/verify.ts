import { z } from 'zod';
import { isHeldBy, type Claims } from '../claims/claim';
import { readKubeconfig, tokenExpiry, type KubeconfigContext } from '../control-planes/kubeconfig';
import { KUBECONFIG_KEYS } from '../kplane';
import { refSchema } from '../kube/api';
import { isAsSaved } from '../gateway/impersonation';
import type { Secret } from '../kube/core';
import { contains, keyOf, type KubeObject, type Ref } from '../kube/object';
import { namedObject } from '../named-object';
import { readyCondition } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { differences, edits } from './compare';
import { byId, idOf, isControlPlane, without, type TenantObject, type Transition } from './layout';
import { dependentId, ownerId } from './relocate';
import type { Dependent } from './survey';

const REPORT_VERSION = '1';

const comparisonSchema = namedObject('Comparison', {
  ...refSchema.shape,
  kind: z.string(),
  /** Empty when the object is as the backup says that it should be. */
  problems: z.array(z.string()),
});
export type Comparison = z.infer<typeof comparisonSchema>;

/** A control plane that was Ready, and so has to become Ready again. */
const expectationSchema = namedObject('Expectation', { ...refSchema.shape, tokenExpiresAt: z.string().optional() });
export type Expectation = z.infer<typeof expectationSchema>;

export const reportSchema = namedObject('Report', {
  version: z.string(),
  comparisons: z.array(comparisonSchema),
  expected: z.array(expectationSchema),
});
export type Report = z.infer<typeof reportSchema>;

export interface Observation {
  /** CRDs, tenant objects, routes, grants and Secrets. */
  objects: KubeObject[];
  dependents: Dependent[];
  claims: Claims;
  /** No controller can have written since the backup, so status must match exactly. */
  frozen: boolean;
}

/** Compares what is in the cluster with where a transition was to end. */
export function verify({ from, to }: Transition, secrets: Secret[], seen: Observation): Report {
  const live = byId(seen.objects);
  const ownerProblems = missingOwners({ from, to }, live, seen.dependents);
  const compare = <T extends KubeObject>(expected: T, check: (actual: T) => string[]): Comparison => {
    const actual = live.get(idOf(expected)) as T | undefined;
    const problems = actual ? check(actual) : ['is missing'];
    if (actual?.metadata.deletionTimestamp) problems.push('is being deleted');
    const { namespace, name } = expected.metadata;
    return { kind: expected.kind ?? '', namespace, name, problems };
  };
  const differs = (paths: string[]): string[] => paths.map((path) => `${path} differs`);
  const untouched = byId(from.objects);
  const paths = new Map(to.claims.map(({ path, holder }) => [keyOf(holder), path]));

  const checkObject = (expected: TenantObject, actual: TenantObject): string[] => {
    const exact = seen.frozen && !untouched.has(idOf(expected));
    const problems = differs([...edits(expected, actual), ...controllerFields(expected, actual, exact)]);
    if (!isControlPlane(actual)) return problems;
    const path = paths.get(keyOf(actual.metadata)) ?? '';
    const held = isHeldBy(seen.claims.of(path), seen.claims.holderFor(actual.metadata));
    return held ? problems : [...problems, `does not hold the claim on ${path}`];
  };

  const comparisons = [
    ...to.crds.map((crd) => compare(crd, ({ spec }) => (contains(spec, crd.spec) ? [] : ['spec differs']))),
    ...to.objects.map((object) => compare(object, (actual) => checkObject(object, actual))),
    ...to.routes.map((route) => compare(route, (actual) => (isAsSaved(actual, route) ? [] : ['spec differs']))),
    ...to.grants.map((object) => compare(object, ({ spec }) => (contains(spec, object.spec) ? [] : ['spec differs']))),
    ...secrets.map((secret) => compare(secret, (actual) => differs(changedKubeconfigs(secret, actual)))),
    ...without(from.objects, to.objects)
      .filter((object) => live.has(idOf(object)))
      .map((object) => compare(object, () => ['is still there'])),
    ...ownerProblems,
  ];
  return { version: REPORT_VERSION, comparisons, expected: expectations({ from, to }, secrets) };
}

function controllerFields(expected: TenantObject, actual: TenantObject, frozen: boolean): string[] {
  const [wanted = [], found = []] = [expected.metadata.finalizers, actual.metadata.finalizers];
  const finalizers = wanted.every((name) => found.includes(name)) ? [] : ['metadata.finalizers'];
  return [...finalizers, ...(frozen ? differences(expected.status ?? {}, actual.status ?? {}, 'status') : [])];
}

function connectionIn(secret: Secret | undefined, key: string): KubeconfigContext | undefined {
  return readKubeconfig(atob(secret?.data?.[key] ?? ''));
}

/** An operator renews tokens, so a kubeconfig is intact for as long as it leads to the same server. */
function changedKubeconfigs(saved: Secret, actual: Secret): string[] {
  return Object.values(KUBECONFIG_KEYS)
    .filter((key) => saved.data?.[key] !== actual.data?.[key])
    .filter((key) => connectionIn(saved, key)?.cluster.server !== connectionIn(actual, key)?.cluster.server)
    .map((key) => `data.${key}`);
}

/** A dependent that has gone since is not reported here: if the backup holds it, its own comparison says so. */
function missingOwners({ to }: Transition, live: Map<string, KubeObject>, dependents: Dependent[]): Comparison[] {
  const found = byId(dependents.map(({ resource, metadata }) => ({ kind: resource.kind, metadata })));
  return to.ownerships.flatMap((ownership) => {
    const dependent = found.get(dependentId(ownership)) ?? live.get(dependentId(ownership));
    const uid = live.get(ownerId(ownership))?.metadata.uid;
    if (!dependent || dependent.metadata.ownerReferences?.some((owner) => owner.uid === uid)) return [];
    return {
      kind: ownership.resource.kind,
      ...ownership.dependent,
      problems: [`is not owned by ${ownerId(ownership)}`],
    };
  });
}

function expectations({ from, to }: Transition, secrets: Secret[]): Expectation[] {
  const byKey = new Map(secrets.map((secret) => [keyOf(secret.metadata), secret]));
  return without(to.objects, from.objects)
    .filter(isControlPlane)
    .filter((controlPlane) => readyCondition(controlPlane)?.status === 'True')
    .map(({ metadata: { namespace, name }, status }) => {
      const secret = byKey.get(keyOf({ name: '', ...status?.kubeconfigSecretRef }));
      const expiry = tokenExpiry(connectionIn(secret, KUBECONFIG_KEYS.internal)?.user.token);
      return { namespace, name, tokenExpiresAt: expiry === undefined ? undefined : new Date(expiry).toISOString() };
    });
}

/** Only an operator writes `observedGeneration`: a migration restores status without it. */
export function wasReconciled({ status }: TenantObject): boolean {
  const observers = [status, ...(status?.conditions ?? [])];
  return observers.some((part) => part && 'observedGeneration' in part);
}

/** Those that the new operator has not yet made Ready itself. One that was deleted since is not waited for. */
export function stillAwaited(expected: Expectation[], find: (ref: Ref) => ControlPlane | undefined): Expectation[] {
  return expected.filter((ref) => {
    const controlPlane = find(ref);
    return controlPlane && !(wasReconciled(controlPlane) && readyCondition(controlPlane)?.status === 'True');
  });
}
