import { isHeldBy, readClaim } from '@/lib/claims/claim';
import { URL_KINDS, writtenUrl } from '@/lib/endpoints/urls';
import { urlProblems } from '@/lib/guards/references';
import { WAKE_ANNOTATION } from '@/lib/kube/manifest';
import { keyOf, refOf, type KubeObject } from '@/lib/kube/object';
import { qualifiedName, type Resource } from '@/lib/kube/resources';
import type { ReadonlyStore, Store } from '@/lib/kube/store';
import {
  controlPlaneOf,
  isControlPlaneOutdated,
  isRegistrationOutdated,
  isSpecReported,
  type KubeconfigRecord,
} from '@/lib/operator/outdated';
import { nextWake } from '@/lib/operator/wake';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane, Endpoint, Registration } from '@/lib/schemas/kplane';
import type { Manager } from '../cluster/manager';
import { ignoring, isKubeError } from '../kube/errors';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { log } from '../process/log';

const STALE_RECHECK_MS = 500;
/** Times the attempt's number, for the operator to act on it. */
const PATIENCE_MS = 5_000;
const FORBIDDEN_RECHECK_MS = 30_000;

interface Wakeable<T extends KubeObject> {
  resource: Resource<T>;
  store: ReadonlyStore<T>;
  /** The objects whose change can outdate it. Waking must change none of them, or it would loop. */
  inputsOf(object: T): (KubeObject | undefined)[];
  isDue(object: T): boolean;
  /** It has been woken, or has gone. */
  forget?(key: string): void;
}

/** Has kplane's operator look again at what it does not watch, by changing an annotation. */
export function wakeOperator(manager: Manager, kubeconfigs: Store<KubeconfigRecord>, signal: AbortSignal): void {
  const { service: client, fleet, watches } = manager;
  /** Control planes with a change that no status shows, such as a new join URL. */
  const touched = new Set<string>();

  function queueFor<T extends ControlPlane | Registration>(sleeper: Wakeable<T>): (objects: Iterable<T>) => void {
    const { resource, store } = sleeper;
    /** When each may be woken again for the same inputs. */
    const resting = new Map<string, number>();
    let forbiddenUntil = 0;

    async function reconcile(key: string): Promise<number | void> {
      const object = store.get(refOf(key));
      const isDue = object?.metadata.namespace && !object.metadata.deletionTimestamp && sleeper.isDue(object);
      const wake = isDue ? nextWake(object, sleeper.inputsOf(object)) : undefined;
      if (!object) sleeper.forget?.(key);
      if (!object || !wake) return void resting.delete(key);
      if (!watches.guardsAreCurrent || manager.migrations.isFreezing) return STALE_RECHECK_MS;
      const wait = Math.max(forbiddenUntil, wake.attempt > 1 ? (resting.get(key) ?? 0) : 0) - Date.now();
      if (wait > 0) return wait;

      const { resourceVersion } = object.metadata;
      const patch = { metadata: { resourceVersion, annotations: { [WAKE_ANNOTATION]: wake.value } } };
      try {
        await client.patch(resource, object.metadata, patch).catch(ignoring(404));
      } catch (error) {
        if (!isKubeError(error, 403)) throw error;
        if (forbiddenUntil === 0)
          log.warn(`cannot wake kplane's operator without "patch" on ${qualifiedName(resource)}`);
        forbiddenUntil = Date.now() + FORBIDDEN_RECHECK_MS;
        return FORBIDDEN_RECHECK_MS;
      }
      sleeper.forget?.(key);
      resting.set(key, Date.now() + PATIENCE_MS * wake.attempt);
    }

    const queue = new WorkQueue("waking kplane's operator", reconcile, { signal, concurrency: 4 });
    return (objects) => {
      for (const { metadata } of objects) queue.add(keyOf(metadata));
    };
  }

  /** A reconcile gives credentials for wherever the Endpoint leads, so one that may be another's is not asked for. */
  function isSafe(controlPlane: ControlPlane): boolean {
    const path = pathOf(controlPlane);
    const endpoint = fleet.endpointOf(controlPlane);
    const holdsClaim = isHeldBy(fleet.claims.of(path), fleet.claims.holderFor(controlPlane.metadata));
    return holdsClaim && (!endpoint || urlProblems(endpoint, path).length === 0);
  }

  const checkControlPlanes = queueFor({
    resource: CONTROL_PLANES,
    store: fleet.controlPlanes,
    inputsOf: (controlPlane) => [fleet.endpointOf(controlPlane), fleet.classOf(controlPlane)],
    isDue: (controlPlane) =>
      (touched.has(keyOf(controlPlane.metadata)) ||
        (isSpecReported(controlPlane) && isControlPlaneOutdated(controlPlane, fleet, kubeconfigs))) &&
      isSafe(controlPlane),
    forget: (key) => touched.delete(key),
  });
  const checkRegistrations = queueFor({
    resource: REGISTRATIONS,
    store: fleet.registrations,
    inputsOf: (registration) => [controlPlaneOf(registration, fleet), fleet.endpointOf(registration)],
    isDue: (registration) => isSpecReported(registration) && isRegistrationOutdated(registration, fleet),
  });

  observe(fleet.registrations, signal, (registration) => checkRegistrations([registration]));
  observe(fleet.controlPlanes, signal, (controlPlane) => {
    checkControlPlanes([controlPlane]);
    checkRegistrations(fleet.registrationsOf(controlPlane.metadata));
  });
  /** For each object that is added or changed from now on. */
  const onChange = <T extends KubeObject>(store: ReadonlyStore<T>, visit: (object: T, previous?: T) => void): void =>
    store.subscribe((next, previous) => next && visit(next, previous), signal);
  onChange(fleet.classes, ({ metadata }) => checkControlPlanes(fleet.usersOfClass(metadata.name)));
  onChange(fleet.claimRecords, (record) => checkControlPlanes(fleet.usersOfPath(readClaim(record).path)));
  onChange(kubeconfigs, ({ metadata }) =>
    checkControlPlanes(fleet.usersOfManagementNamespace(metadata.namespace ?? '')),
  );
  onChange(fleet.endpoints, (endpoint, previous) => {
    const users = fleet.usersOfEndpoint(endpoint.metadata);
    if (previous && urlsOf(previous) !== urlsOf(endpoint))
      for (const { metadata, status } of users) if (status && metadata.namespace) touched.add(keyOf(metadata));
    checkControlPlanes(users);
    checkRegistrations(fleet.registrations.inNamespace(endpoint.metadata.namespace ?? ''));
  });
}

function urlsOf(endpoint: Endpoint): string {
  return URL_KINDS.map((kind) => writtenUrl(endpoint, kind)?.written).join(' ');
}
