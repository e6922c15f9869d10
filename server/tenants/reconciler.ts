import type { RoleBinding } from '@/lib/kube/core';
import { contains, type KubeObject } from '@/lib/kube/object';
import { QUOTA_NAME, QUOTAS } from '@/lib/kube/quota';
import { NAMESPACES, ROLE_BINDINGS, ROLES, type Resource } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { ALLOWED_CLASSES_ANNOTATION, allowedClassesOf } from '@/lib/tenants/allowed-classes';
import { sourceOf } from '@/lib/tenants/copies';
import { repairsFor } from '@/lib/tenants/inherit';
import { PARENT_ANNOTATION } from '@/lib/tenants/kinds';
import { allowanceOf, limitNow, quotaObject, type QuotaFigures } from '@/lib/tenants/quota';
import { seenIn } from '../cluster/seen';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { WorkQueue } from '../kube/queue';
import { KeyedLimit } from '../process/keyed-limit';
import { allFinished } from '../process/timing';
import type { TenantWatch } from './watch';

const RETRY_MS = 500;
/** For each organisation, so that a large one leaves the others their turn. */
const WRITES_AT_ONCE = 16;
const NAMESPACES_AT_ONCE = 4;
/** A key that no namespace has. It is the one that waits while the cache cannot be trusted. */
const EVERYTHING = '*';
/** Without a controller manager a quota is never counted, and members must not wait for ever. */
export const QUOTA_WAIT_MS = 10_000;

/** Keeps each namespace's quota and inherited RBAC as the tree says. Only the leader writes these. */
export function reconcileTenants(client: KubeClient, watch: TenantWatch, signal: AbortSignal): void {
  const { forest } = watch;
  /** The limits last sent, which the cache may not show yet. */
  const sent = new Map<string, number>();
  /** Namespaces whose quota is short until another has given up its part. */
  const short = new Set<string>();

  function figuresIn(namespace: string): QuotaFigures {
    const figures = forest.figuresIn(namespace);
    return { ...figures, enforced: Math.max(figures.enforced ?? 0, sent.get(namespace) ?? 0) };
  }

  /** The watches are separate, so the cache can show a new namespace's objects under an old one's UID. */
  async function areSame(names: (string | undefined)[]): Promise<boolean> {
    const cached = [...new Set(names)].map((name = '') => forest.namespaces.get({ name })?.metadata);
    const found = await Promise.all(cached.map((metadata) => metadata && client.get(NAMESPACES, metadata)));
    return cached.every((metadata, index) => metadata && found[index]?.metadata.uid === metadata.uid);
  }

  const organisationOf = (name: string): string => forest.tree.organisationOf(name);
  const writes = new KeyedLimit(WRITES_AT_ONCE);
  const writeEach = <T extends KubeObject>(objects: T[], write: (object: T) => Promise<unknown>): Promise<unknown> => {
    const organisation = organisationOf(objects[0]?.metadata.namespace ?? '');
    return allFinished(objects.map((object) => writes.run(organisation, async () => signal.aborted || write(object))));
  };

  async function reconcileQuota(namespace: string): Promise<void> {
    const current = forest.quotas.get({ namespace, name: QUOTA_NAME });
    const limit = forest.tenant(namespace) && limitNow(forest.tree, namespace, figuresIn);
    if (limit === undefined || limit === allowanceOf(forest.tree, namespace)) short.delete(namespace);
    else short.add(namespace);
    const classes = forest.tenant(namespace) && allowedClassesOf(forest.tree, namespace)?.join();
    if (limit === undefined) sent.delete(namespace);
    if (limit === undefined && classes === undefined) {
      if (current && (await areSame([namespace]))) await client.delete(QUOTAS, current.metadata);
      return;
    }

    const wanted = quotaObject(namespace, limit, {
      [PARENT_ANNOTATION]: forest.tree.get(namespace)?.parent ?? '',
      ...(classes !== undefined && { [ALLOWED_CLASSES_ANNOTATION]: classes }),
    });
    const isPlain =
      Object.keys(current?.spec ?? {}).length === Object.keys(wanted.spec ?? {}).length &&
      contains(current?.metadata, wanted.metadata) &&
      current?.metadata.annotations?.[ALLOWED_CLASSES_ANNOTATION] === classes;
    if (isPlain && forest.figuresIn(namespace).wanted === limit) return;
    if (limit !== undefined) sent.set(namespace, Math.max(limit, sent.get(namespace) ?? 0));
    const { resourceVersion } = current?.metadata ?? {};
    if (current) await client.update(QUOTAS, { ...wanted, metadata: { ...wanted.metadata, resourceVersion } });
    else await client.create(QUOTAS, wanted);
    if (limit !== undefined) sent.set(namespace, limit);
    for (const each of short) if (each !== namespace) queue.add(each);
  }

  /** Until its status is filled a quota limits nothing, so nobody is let into a new project before that. */
  function awaitsQuota(namespace: string): boolean {
    const entry = forest.tenant(namespace);
    if (entry?.quota === undefined || entry.adopted || forest.figuresIn(namespace).enforced !== undefined) return false;
    const created = forest.namespaces.get({ name: namespace })?.metadata.creationTimestamp ?? '';
    return Date.now() - Date.parse(created) < QUOTA_WAIT_MS;
  }

  async function remove(resource: Resource, { metadata }: KubeObject): Promise<void> {
    const released = { metadata: { finalizers: null, resourceVersion: metadata.resourceVersion } };
    if (metadata.finalizers?.length) await client.patch(resource, metadata, released).catch(ignoring(404));
    else await client.delete(resource, metadata);
  }

  /** Returns once the cache has the last of them, or the next look would write them again. */
  async function put<T extends KubeObject>(resource: Resource<T>, store: Store<T>, copies: T[]): Promise<void> {
    let last: T | undefined;
    await writeEach(copies, async (copy) => {
      last = await client[copy.metadata.resourceVersion ? 'update' : 'create'](resource, copy);
    });
    if (last) await seenIn(store, last);
  }

  /** In this order, no binding ever refers to a Role other than the one that its original means. */
  async function reconcileCopies(namespace: string): Promise<number | void> {
    const { roles, bindings } = repairsFor(forest, namespace);
    if (bindings.remove.length + roles.remove.length > 0 && !(await areSame([namespace]))) return RETRY_MS;
    await writeEach(bindings.remove, (copy) => remove(ROLE_BINDINGS, copy));
    await writeEach(roles.remove, (copy) => remove(ROLES, copy));
    const copies = [...roles.put, ...bindings.put];
    if (copies.length === 0) return;
    if (awaitsQuota(namespace) || !(await areSame([namespace, ...copies.map(sourceOf)]))) return RETRY_MS;

    // Members first: a Role that cannot be copied must not hold them up.
    const to = (kind: string): RoleBinding[] => bindings.put.filter(({ roleRef }) => roleRef.kind === kind);
    await allFinished([put(ROLE_BINDINGS, forest.bindings, to('ClusterRole')), put(ROLES, forest.roles, roles.put)]);
    await put(ROLE_BINDINGS, forest.bindings, to('Role'));
  }

  async function reconcile(namespace: string): Promise<number | void> {
    if (watch.refusal()) return namespace === EVERYTHING ? RETRY_MS : queue.add(EVERYTHING);
    if (namespace === EVERYTHING) {
      const known = [...forest.tree.entries, ...forest.tree.former].map(({ name }) => name);
      for (const name of new Set([...known, ...sent.keys(), ...short])) queue.add(name);
      return;
    }
    const metadata = forest.namespaces.get({ name: namespace })?.metadata;
    // A namespace that the record does not know keeps what it has: the record may be the one that is wrong.
    const isKnown = forest.tenant(namespace) || forest.hasLeft(namespace);
    if (!isKnown || metadata?.deletionTimestamp) {
      sent.delete(namespace);
      short.delete(namespace);
      return;
    }
    // A quota that cannot be written must not keep a removed member's access alive.
    const copies = reconcileCopies(namespace);
    await allFinished([reconcileQuota(namespace), copies]);
    return copies;
  }

  const queue = new WorkQueue('reconciling a tenant', reconcile, {
    signal,
    concurrency: 4 * NAMESPACES_AT_ONCE,
    share: { groupOf: organisationOf, concurrency: NAMESPACES_AT_ONCE },
  });
  // Gathered for a moment, since one change at the top of a large tree is followed by thousands below.
  const touched = new Set<string>();
  function spread(): void {
    const reached = [...touched].flatMap((name) => [name, ...forest.tree.subtree(name).map((entry) => entry.name)]);
    touched.clear();
    for (const name of new Set([...reached, ...short])) queue.add(name);
  }
  watch.changes.add((namespace) => {
    if (touched.size === 0) setTimeout(spread, 5);
    touched.add(namespace);
  }, signal);
  queue.add(EVERYTHING);
}
