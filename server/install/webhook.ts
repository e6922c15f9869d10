import { randomBytes } from 'node:crypto';
import {
  MUTATING_WEBHOOKS,
  WEBHOOK_CONFIGURATION,
  withVouching,
  type WebhookConfiguration,
} from '@/lib/admission/configuration';
import type { KubeClient } from '../kube/client';

export const newWebhookSecret = (): string => randomBytes(24).toString('hex');

/** The registration as it has to become, if there is one and it lacks the webhook by which the API server is known. */
export async function outdatedRegistration(client: KubeClient): Promise<WebhookConfiguration | undefined> {
  const registered = await client.get(MUTATING_WEBHOOKS, { name: WEBHOOK_CONFIGURATION });
  return registered && withVouching(registered, newWebhookSecret());
}
