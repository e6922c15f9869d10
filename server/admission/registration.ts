import {
  GUARDS_WEBHOOK,
  MUTATING_WEBHOOKS,
  VALIDATING_WEBHOOKS,
  WEBHOOK_CONFIGURATION,
  type WebhookConfiguration,
} from '@/lib/admission/configuration';
import { messageOf } from '@/lib/errors';
import { CONTROL_PLANES, ENDPOINTS, resourcePath, typeMeta, type Resource } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { RESERVED_PATHS } from '@/lib/names/cluster-path';
import { STATE_NAMESPACE } from '@/lib/state';
import type { WebhookProbe, WebhookState } from '@/lib/status/checks';
import type { Watches } from '../cache/watches';
import type { KubeClient } from '../kube/client';
import { isKubeError } from '../kube/errors';

/** Whether the API server has been told to ask the webhook, whichever process serves it. */
export class WebhookRegistration {
  private readonly watched;

  constructor(watches: Watches, onChange: () => void = () => undefined) {
    const selection = {
      feature: 'Checking the admission webhook',
      fieldSelector: `metadata.name=${WEBHOOK_CONFIGURATION}`,
    };
    this.watched = [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS].map((kind) => {
      const store = new Store<WebhookConfiguration>();
      store.subscribe(onChange);
      return { store, reflector: watches.add(kind, store, selection) };
    });
  }

  get state(): WebhookState {
    if (this.watched.some(({ reflector }) => reflector.scope === undefined)) return 'unknown';
    const webhooks = this.watched.map(({ store }) => store.get({ name: WEBHOOK_CONFIGURATION })?.webhooks?.[0]);
    if (webhooks.includes(undefined)) return 'off';
    return webhooks.some((webhook) => webhook?.failurePolicy === 'Ignore') ? 'fails-open' : 'on';
  }
}

const PROBES: [Resource, object][] = [
  [CONTROL_PLANES, { virtual: { clusterPath: RESERVED_PATHS[0] } }],
  // For the service identity, which may not create control planes. Nothing connects to it.
  [ENDPOINTS, { endpoint: 'https://webhook-probe.invalid' }],
];

/** Dry-runs a write that the guards forbid, under a field manager that is not exempt, to see who objects. */
export async function probeWebhook(client: KubeClient): Promise<WebhookProbe> {
  const metadata = { namespace: STATE_NAMESPACE, name: 'webhook-probe' };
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
      if (!isKubeError(error, 403, 404)) return { outcome: 'failed', detail };
    }
  }
  return { outcome: 'untried' };
}
