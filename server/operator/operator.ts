import { isHeldBy, readClaim } from '@/lib/claims/claim';
import { tokenExpiry } from '@/lib/control-planes/kubeconfig';
import { URL_KINDS, writtenUrl } from '@/lib/endpoints/urls';
import { urlProblems } from '@/lib/guards/references';
import { KUBECONFIG_KEYS, NAME_LABEL } from '@/lib/kplane';
import type { Secret } from '@/lib/kube/core';
import { labelFault, subdomainFault } from '@/lib/kube/dns';
import { WAKE_ANNOTATION } from '@/lib/kube/manifest';
import { keyOf, refOf, type KubeObject, type Ref } from '@/lib/kube/object';
import { qualifiedName, SECRETS, type Resource } from '@/lib/kube/resources';
import { Store, type ReadonlyStore } from '@/lib/kube/store';
import type { Explanation } from '@/lib/operator/api';
import {
  controlPlaneOf,
  explainSilence,
  isControlPlaneOutdated,
  isRegistrationOutdated,
  isSpecReported,
  nextWake,
  type KubeconfigRecord,
  type OperatorState,
} from '@/lib/operator/outdated';
import { operatorState } from '@/lib/routing/causes';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane, Endpoint, Registration } from '@/lib/schemas/kplane';
import type { Manager } from '../cluster/manager';
import type { Watches } from '../cluster/watches';
import { ignoring, isKubeError } from '../kube/errors';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { sha256 } from '../process/hash';
import { log } from '../process/log';

/** What Planedeck knows of kplane's operator. The leader also wakes it. */
export class Operator {
  readonly kubeconfigs: Store<KubeconfigRecord>;

  constructor(private readonly manager: Manager) {
    this.kubeconfigs = watchKubeconfigs(manager.watches);
    manager.lead((term) => wakeOperator(manager, this.kubeconfigs, term));
  }

  get state(): OperatorState {
    return operatorState(this.manager.network, Date.now());
  }

  /** False too where that cannot be known. */
  async lacksSecret(ref: Ref): Promise<boolean> {
    if (subdomainFault(ref.name) || labelFault(ref.namespace ?? '')) return true;
    return this.manager.service.get(SECRETS, ref).then(
      (secret) => !secret,
      () => false,
    );
  }

  silenceAbout(controlPlane: ControlPlane): Explanation | undefined {
    return explainSilence(controlPlane, this.manager.network.fleet, this.kubeconfigs, this.state);
  }
}

/** Follows when each kubeconfig expires, and where it leads. */
function watchKubeconfigs(watches: Watches): Store<KubeconfigRecord> {
  const records = new Store<KubeconfigRecord>();
  watches.add<KubeconfigRecord>(SECRETS, records, {
    feature: 'Finding expired and outdated kubeconfigs',
    labelSelector: NAME_LABEL,
    keep: withoutCredentials,
  });
  return records;
}

/** No credential stays in memory: not the data, and not the annotation into which kubectl copies it. */
function withoutCredentials({ metadata: { namespace, name, resourceVersion }, data }: Secret): KubeconfigRecord {
  const [internal = '', external = ''] = [KUBECONFIG_KEYS.internal, KUBECONFIG_KEYS.external].map((key) =>
    Buffer.from(data?.[key] ?? '', 'base64').toString(),
  );
  // Patterns and not a YAML parser, since this runs for the whole fleet at every start.
  const token = /\btoken"?:\s*["']?([\w.-]+)/.exec(internal)?.[1];
  // A hash, since a matched substring would keep the whole file alive. It equals `hash8`, and Node's own is faster.
  const serverIn = (text: string): string => sha256(/\bserver"?:\s*["']?([^\s"']+)/.exec(text)?.[1] ?? '').slice(0, 8);
  return {
    metadata: { namespace, name, resourceVersion },
    expiresAt: tokenExpiry(token),
    servers: { internal: serverIn(internal), external: serverIn(external || internal) },
  };
}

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
function wakeOperator(manager: Manager, kubeconfigs: Store<KubeconfigRecord>, signal: AbortSignal): void {
  const { service: client, fleet, watches } = manager;
  /** Control planes with a change that no status shows, such as a new join URL. */
  const touched = new Set<string>();

  function queueFor<T extends ControlPlane | Registration>(kind: Wakeable<T>): (objects: Iterable<T>) => void {
    const { resource, store } = kind;
    /** When each may be woken again for the same inputs. */
    const resting = new Map<string, number>();
    let forbiddenUntil = 0;

    async function reconcile(key: string): Promise<number | void> {
      const object = store.get(refOf(key));
      const isDue = object?.metadata.namespace && !object.metadata.deletionTimestamp && kind.isDue(object);
      const wake = isDue ? nextWake(object, kind.inputsOf(object)) : undefined;
      if (!object) kind.forget?.(key);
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
      kind.forget?.(key);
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
