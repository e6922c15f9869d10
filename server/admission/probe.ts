import { randomBytes } from 'node:crypto';
import { GUARDS_WEBHOOK } from '@/lib/admission/configuration';
import { UNKNOWN_CALLER } from '@/lib/admission/vouching';
import { messageOf } from '@/lib/errors';
import { resourcePath, typeMeta, type Resource } from '@/lib/kube/resources';
import { RESERVED_PATHS } from '@/lib/names/cluster-path';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import type { WebhookProbe } from '@/lib/status/checks';
import type { KubeClient } from '../kube/client';
import { isKubeError } from '../kube/errors';

const PROBES: [Resource, object][] = [
  [CONTROL_PLANES, { virtual: { clusterPath: RESERVED_PATHS[0] } }],
  // For the service identity, which may not create control planes. Nothing connects to it.
  [ENDPOINTS, { endpoint: 'https://webhook-probe.invalid' }],
];

/** Dry-runs a write that the guards forbid, under a field manager that is not exempt, to see who objects. */
export async function probeWebhook(client: KubeClient): Promise<WebhookProbe> {
  // With a fixed name, anyone could guess what this write is, and ask the webhook about it while it is vouched for.
  const metadata = { namespace: STATE_NAMESPACE, name: `webhook-probe-${randomBytes(6).toString('hex')}` };
  for (const [resource, spec] of PROBES) {
    try {
      await client.request({
        method: 'POST',
        path: resourcePath(resource, { namespace: metadata.namespace }),
        query: { dryRun: 'All', fieldManager: 'webhook-probe' },
        body: { ...typeMeta(resource), metadata, spec },
        repeatable: true,
      });
      return { outcome: 'admitted' };
    } catch (error) {
      const detail = messageOf(error);
      if (isKubeError(error, 400) && detail.includes(`"${GUARDS_WEBHOOK}" denied`)) return { outcome: 'refused' };
      if (detail.includes(UNKNOWN_CALLER)) return { outcome: 'unvouched' };
      if (!isKubeError(error, 403, 404)) return { outcome: 'failed', detail };
    }
  }
  return { outcome: 'untried' };
}
