import { randomBytes } from 'node:crypto';
import {
  MUTATING_WEBHOOKS,
  WEBHOOK_CONFIGURATION,
  withVouching,
  type WebhookConfiguration,
} from '@/lib/admission/configuration';
import type { KubeClient } from '../kube/client';

export const newWebhookSecret = (): string => randomBytes(24).toString('hex');

/**
 * The registration as it has to become, if there is one and it lacks the webhook by which the API server is known. One
 * of Helm's is left to Helm, whose later upgrades would conflict with fields that something else had written.
 */
export async function outdatedRegistration(
  client: KubeClient,
  say: (line: string) => void,
): Promise<WebhookConfiguration | undefined> {
  const registered = await client.get(MUTATING_WEBHOOKS, { name: WEBHOOK_CONFIGURATION });
  const upgraded = registered && withVouching(registered, newWebhookSecret());
  const release = upgraded?.metadata.annotations?.['meta.helm.sh/release-name'];
  if (!release) return upgraded;
  say(`The webhook's registration is out of date. Upgrade the Helm release ${release}, which it belongs to.`);
  return undefined;
}
