import { tokenExpiry } from '@/lib/control-planes/kubeconfig';
import type { KubeconfigRecord } from '@/lib/findings/rules/lifecycle';
import { KUBECONFIG_KEYS, NAME_LABEL } from '@/lib/kplane';
import type { Secret } from '@/lib/kube/core';
import { SECRETS } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import type { Watches } from '../cache/watches';

/** Follows when each kubeconfig expires. */
export function watchKubeconfigs(watches: Watches): Store<KubeconfigRecord> {
  const records = new Store<KubeconfigRecord>();
  watches.add<KubeconfigRecord>(SECRETS, records, {
    feature: 'Finding expired kubeconfigs',
    labelSelector: NAME_LABEL,
    keep: expiryOnly,
  });
  return records;
}

/** No credential stays in memory: not the data, and not the annotation into which kubectl copies it. */
function expiryOnly({ metadata: { namespace, name, resourceVersion }, data }: Secret): KubeconfigRecord {
  const text = Buffer.from(data?.[KUBECONFIG_KEYS.internal] ?? '', 'base64').toString();
  // A pattern and not a YAML parser, since this runs for the whole fleet at every start.
  const token = /\btoken"?:\s*["']?([\w.-]+)/.exec(text)?.[1];
  return { metadata: { namespace, name, resourceVersion }, expiresAt: tokenExpiry(token) };
}
