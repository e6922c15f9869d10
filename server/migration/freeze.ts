import { randomUUID } from 'node:crypto';
import { VALIDATING_WEBHOOKS, type WebhookConfiguration } from '@/lib/admission/configuration';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { fleetOfClasses, isOverdue } from '@/lib/migration/effects';
import { TENANT_RESOURCES } from '@/lib/migration/layout';
import { CLASSES, CONTROL_PLANES, KPLANE_GROUP } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { graceAnnotation } from '@/lib/schemas/lifetime';
import { recordMeta, STATE_NAMESPACE } from '@/lib/state';
import type { KubeClient } from '../kube/client';
import { ignoring, isKubeError } from '../kube/errors';
import { waitUntil } from '../process/timing';
import { refusal } from './errors';
import { listAll } from './reads';

export const FREEZE_NAME = 'planedeck-migration-freeze';
const METADATA = {
  ...recordMeta({ record: 'freeze', version: '1' }, FREEZE_NAME),
  namespace: undefined,
};
const PROBE_WEBHOOK = 'probe.migration.planedeck.dev';
const PROBE_LABEL = 'planedeck.dev/freeze-probe';
const TAKES_EFFECT_WITHIN_MS = 30_000;

/** A webhook that nothing serves, so that it refuses whatever it matches. Admission policies need Kubernetes 1.30. */
const wall = (name: string): { name: string } & Record<string, unknown> => ({
  name,
  admissionReviewVersions: ['v1'],
  sideEffects: 'None',
  failurePolicy: 'Fail',
  timeoutSeconds: 1,
  clientConfig: { service: { namespace: STATE_NAMESPACE, name: 'a-migration-is-in-progress' } },
});

/** Keeps everyone but one user from writing the three kinds. */
export class Freeze {
  private readonly nonce = randomUUID();

  constructor(
    private readonly client: KubeClient,
    private readonly username: string,
  ) {}

  /** Resolves once the API server is seen to enforce it, with this user's exemption and no earlier one. */
  async ensure(): Promise<void> {
    await this.client.apply(VALIDATING_WEBHOOKS, this.configuration());
    const deadline = Date.now() + TAKES_EFFECT_WITHIN_MS;
    await waitUntil('the freeze', async () => {
      if (Date.now() < deadline) return this.isEnforced();
      throw refusal('The API server does not enforce the freeze. Is the ValidatingAdmissionWebhook plugin off?');
    });
  }

  async isOn(): Promise<boolean> {
    return (await this.client.get(VALIDATING_WEBHOOKS, METADATA)) !== undefined;
  }

  /** Resolves once writes are let through again, so that an operator started next is not turned away. */
  async lift(): Promise<void> {
    await this.client.delete(VALIDATING_WEBHOOKS, METADATA);
    await waitUntil('the freeze to lift', async () => !(await this.isEnforced()));
  }

  /** The admin is exempt, so cannot feel the freeze. A second webhook in the same object refuses only this dry run. */
  private async isEnforced(): Promise<boolean> {
    const metadata = { namespace: STATE_NAMESPACE, name: 'freeze-probe', labels: { [PROBE_LABEL]: this.nonce } };
    try {
      await this.client.create(CONFIG_MAPS, { metadata }, { dryRun: true });
      return false;
    } catch (error) {
      if (isKubeError(error, 500) && error.message.includes(PROBE_WEBHOOK)) return true;
      throw error;
    }
  }

  private configuration(): WebhookConfiguration {
    const resources = TENANT_RESOURCES.flatMap(({ plural }) => [plural, `${plural}/status`]);
    const freeze = {
      ...wall('frozen.migration.planedeck.dev'),
      rules: [{ apiGroups: [KPLANE_GROUP], apiVersions: ['*'], operations: ['*'], resources }],
      matchConditions: [
        {
          name: 'not-the-migrating-admin',
          expression: `request.userInfo.username != ${JSON.stringify(this.username)}`,
        },
      ],
    };
    const probe = {
      ...wall(PROBE_WEBHOOK),
      rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: [CONFIG_MAPS.plural] }],
      objectSelector: { matchLabels: { [PROBE_LABEL]: this.nonce } },
    };
    return { metadata: METADATA, webhooks: [freeze, probe] };
  }
}

/** The control planes, in these namespaces or in all, that would be deleted the moment that the migration ends. */
export async function readOverdue(client: KubeClient, namespaces?: string[]): Promise<ControlPlane[]> {
  const classes = fleetOfClasses(await listAll(client, CLASSES));
  return (await listAll(client, CONTROL_PLANES)).filter((controlPlane) => {
    const { namespace } = controlPlane.metadata;
    return namespace && (namespaces?.includes(namespace) ?? true) && isOverdue(controlPlane, classes, Date.now());
  });
}

/** Their owners could not extend them during a freeze, so the end of one must not delete them at once. */
export async function giveADay(client: KubeClient, overdue: ControlPlane[]): Promise<void> {
  const patch = { metadata: { annotations: graceAnnotation() } };
  for (const { metadata } of overdue) await client.patch(CONTROL_PLANES, metadata, patch).catch(ignoring(404));
}
