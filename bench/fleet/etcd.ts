import { GATEWAY_GROUP } from '@/lib/gateway/kinds';
import type { KubeObject, Ref } from '@/lib/kube/object';
import type { Resource } from '@/lib/kube/resources';
import { KPLANE_GROUP } from '@/lib/schemas/kinds';
import { KubeClient } from '@/server/kube/client';
import { connect } from '@/server/kube/connection';
import type { Kubernetes } from '@/server/sandbox/kubernetes';

const OPERATIONS_PER_TRANSACTION = 120;

export type Entry = [Resource, KubeObject & { status?: unknown }];

/** Stores objects as the API server would, which then serves and announces them like any others. */
export function etcdWriter({ etcd, pki }: Kubernetes): (entries: Entry[]) => Promise<void> {
  const client = new KubeClient(connect({ server: etcd.url, caFile: pki.caFile }, pki.admin), 'service');
  return async (entries) => {
    const puts = entries.map(([resource, object]) => {
      const stored = { ...object, metadata: { ...object.metadata, resourceVersion: undefined } };
      return { request_put: { key: btoa(etcdKey(resource, object.metadata)), value: btoa(JSON.stringify(stored)) } };
    });
    while (puts.length > 0) {
      const body = { success: puts.splice(0, OPERATIONS_PER_TRANSACTION) };
      await client.request({ method: 'POST', path: '/v3/kv/txn', body, timeoutMs: 60_000 });
    }
  };
}

function etcdKey({ group, plural }: Resource, { namespace, name }: Ref): string {
  const isCustom = group === KPLANE_GROUP || group === GATEWAY_GROUP;
  return ['/registry', isCustom && group, plural, namespace, name].filter(Boolean).join('/');
}
