import { tokenExpiry } from '@/lib/control-planes/kubeconfig';
import { KUBECONFIG_KEYS, NAME_LABEL } from '@/lib/kplane';
import type { Secret } from '@/lib/kube/core';
import { SECRETS } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { hash8 } from '@/lib/names/parts';
import type { KubeconfigRecord } from '@/lib/operator/outdated';
import type { Watches } from '../cluster/watches';

/** Follows when each kubeconfig expires, and where it leads. */
export function watchKubeconfigs(watches: Watches): Store<KubeconfigRecord> {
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
  // A hash, since a matched substring would keep the whole file alive.
  const serverIn = (text: string): string => hash8(/\bserver"?:\s*["']?([^\s"']+)/.exec(text)?.[1] ?? '');
  return {
    metadata: { namespace, name, resourceVersion },
    expiresAt: tokenExpiry(token),
    servers: { internal: serverIn(internal), external: serverIn(external || internal) },
  };
}
