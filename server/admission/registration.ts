import {
  GUARDS_WEBHOOK,
  MUTATING_WEBHOOKS,
  VALIDATING_WEBHOOKS,
  WEBHOOK_CONFIGURATION,
  type WebhookConfiguration,
} from '@/lib/admission/configuration';
import { messageOf } from '@/lib/errors';
import { CONTROL_PLANES, resourcePath, typeMeta } from '@/lib/kube/resources';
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

/** Dry-runs a control plane on a reserved path, under a field manager that is not exempt, to see who objects. */
export async function probeWebhook(client: KubeClient): Promise<WebhookProbe> {
  const metadata = { namespace: STATE_NAMESPACE, name: 'webhook-probe' };
  try {
    await client.request({
      method: 'POST',
      path: resourcePath(CONTROL_PLANES, { namespace: metadata.namespace }),
      query: { dryRun: 'All', fieldManager: 'webhook-probe' },
      body: { ...typeMeta(CONTROL_PLANES), metadata, spec: { virtual: { clusterPath: RESERVED_PATHS[0] } } },
      repeatable: true,
    });
    return { outcome: 'admitted' };
  } catch (error) {
    const detail = messageOf(error);
    if (isKubeError(error, 400, 403) && detail.includes(`"${GUARDS_WEBHOOK}" denied`)) return { outcome: 'refused' };
    return { outcome: isKubeError(error, 403, 404) ? 'untried' : 'failed', detail };
  }
}
