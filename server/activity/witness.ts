import { AsyncLocalStorage } from 'node:async_hooks';
import type { Deed } from '@/lib/activity/record';
import type { KubeObject } from '@/lib/kube/object';
import type { Call } from '../kube/transport';

/** Follows one request, to learn what it changed without its route having to say. */
export interface Witness {
  wrote(client: object, write: { method: string; path: string; kind?: string; name?: string }): void;
  told(deeds: Deed[]): void;
}

// The client and the routes are in different bundles, and must find the same storage.
const KEY = Symbol.for('planedeck.witness');
const holder = globalThis as { [KEY]?: AsyncLocalStorage<Witness> };
export const witnesses = (holder[KEY] ??= new AsyncLocalStorage<Witness>());

const REVIEW = /^\/apis\/(authorization|authentication)\.k8s\.io\//;

/** For a call that the API server accepted. */
export function noteCall(client: object, { method, path, query, body }: Call): void {
  const sent = (body ?? {}) as Partial<KubeObject> & { dryRun?: unknown };
  if (method === 'GET' || query?.dryRun || sent.dryRun || REVIEW.test(path)) return;
  witnesses.getStore()?.wrote(client, { method, path, kind: sent.kind, name: sent.metadata?.name });
}

/** Optional: records this request in these words, in place of the objects that it wrote. */
export function describeChange(...deeds: Deed[]): void {
  witnesses.getStore()?.told(deeds);
}
