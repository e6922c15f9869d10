import { expect } from 'vitest';
import { waitUntil } from '@/server/process/timing';
import { cp } from './api';

/** Waits until a control plane's Ready condition has this reason, as Planedeck reports it. */
export async function reaches(api, namespace: string, name: string, reason = 'Reconciled') {
  await expect.poll(async () => (await api.get(cp(namespace, name))).body.reason, { timeout: 120_000 }).toBe(reason);
}

export async function disappears(api, namespace: string, name: string) {
  await expect.poll(async () => (await api.get(cp(namespace, name))).status).toBe(404);
}

/** Waits until the API server's authorizer and Planedeck's cache both know of a user's binding. */
export async function gainsAccess(api, namespace: string) {
  await waitUntil(`access to ${namespace}`, async () => (await api.get('/namespaces')).body.items?.includes(namespace));
}
