import {
  MUTATING_WEBHOOKS,
  NAMESPACES_WEBHOOK,
  VALIDATING_WEBHOOKS,
  WEBHOOK_CONFIGURATION,
  type WebhookConfiguration,
} from '@/lib/admission/configuration';
import { Store } from '@/lib/kube/store';
import type { WebhookState } from '@/lib/status/checks';
import type { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';

/** Whether the API server has been told to ask the webhook, whichever process serves it. */
export class WebhookRegistration {
  private readonly watched;

  constructor(manager: Manager) {
    const notices = manager.use(NoticeHub);
    const selection = {
      feature: 'Checking the admission webhook',
      fieldSelector: `metadata.name=${WEBHOOK_CONFIGURATION}`,
    };
    this.watched = [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS].map((kind) => {
      const store = new Store<WebhookConfiguration>();
      store.subscribe(() => notices.publish({ topic: 'session' }));
      return { store, reflector: manager.watches.add(kind, store, selection) };
    });
  }

  get state(): WebhookState {
    if (this.watched.some(({ reflector }) => reflector.scope === undefined)) return 'unknown';
    const webhooks = this.watched.map(({ store }) => store.get({ name: WEBHOOK_CONFIGURATION })?.webhooks?.[0]);
    if (webhooks.includes(undefined)) return 'off';
    return webhooks.some((webhook) => webhook?.failurePolicy === 'Ignore') ? 'fails-open' : 'on';
  }

  /** A configuration from before protection lets changes to annotations pass, and has no webhook for namespaces. */
  get holdsProtection(): boolean {
    const webhooks = this.watched.flatMap(({ store }) => store.get({ name: WEBHOOK_CONFIGURATION })?.webhooks ?? []);
    return webhooks.some(({ name }) => name === NAMESPACES_WEBHOOK);
  }
}
