import { decodeJwt } from 'jose';
import { z } from 'zod';
import { AppError, orUndefined } from '@/lib/errors';
import { isPipelinesNamespace } from '@/lib/install/confinement';
import { keyOf, MANAGED_BY, type KubeObject } from '@/lib/kube/object';
import { resourcePath, SECRETS, SERVICE_ACCOUNTS, type Resource } from '@/lib/kube/resources';
import { attemptSchema, type Attempt, type PipelineToken } from '@/lib/pipelines/api';
import { MOST_RUNS } from '@/lib/pipelines/record';
import {
  accountOf,
  PIPELINE_SECONDS,
  pipelineOfSubject,
  runOfSecret,
  runSecretName,
  type PipelineRef,
  type PipelineRun,
} from '@/lib/rbac/pipelines';
import { PIPELINES_NAMESPACE as namespace } from '@/lib/state';
import type { Manager } from '../cluster/manager';
import { ignoring, isKubeError } from '../kube/errors';
import { KeyedLimit } from '../process/keyed-limit';
import { log } from '../process/log';

const TENANT_LABEL = 'planedeck.dev/tenant-uid';
const EXPIRES_AT = 'planedeck.dev/expires-at';
const NOTES = { lastRun: 'planedeck.dev/last-run', lastRefusal: 'planedeck.dev/last-refusal' };

export type Notes = Partial<Record<keyof typeof NOTES, Attempt>>;

/** A pipeline, with the UID of its tenant's namespace. */
export type Placed = PipelineRef & { tenantUid: string };

const boundTokenSchema = z.object({
  exp: z.number(),
  'kubernetes.io': z.object({ secret: z.object({ name: z.string() }).optional() }),
});

/** For a pipeline's token that the API server has accepted, and so has checked. */
export function runOfToken(token: string): PipelineRun {
  const claims = orUndefined(() => boundTokenSchema.parse(decodeJwt(token)));
  return {
    name: runOfSecret(claims?.['kubernetes.io'].secret?.name ?? ''),
    expiresAt: Math.min((claims?.exp ?? Infinity) * 1000, Date.now() + PIPELINE_SECONDS * 1000),
  };
}

const endOf = ({ metadata }: KubeObject): number => Date.parse(metadata.annotations?.[EXPIRES_AT] ?? '');

/**
 * The ServiceAccount of each pipeline, and an empty Secret for each run, to which the run's tokens are bound. They are
 * in a namespace of their own, and Planedeck may make tokens only there. None of them holds anything that cannot be made again.
 */
export class Accounts {
  private readonly turns = new KeyedLimit(1);

  constructor(private readonly manager: Manager) {}

  /** A namespace of that name may be from before the name was reserved, and then belongs to a tenant. */
  get hasNamespace(): boolean {
    const found = this.manager.fleet.namespaces.get({ name: namespace });
    return found !== undefined && isPipelinesNamespace(found) && !found.metadata.deletionTimestamp;
  }

  /** Notes a job's sign-in or its refusal, and makes the account if it has none yet. */
  async note(pipeline: Placed, which: keyof Notes, attempt: Attempt): Promise<void> {
    await this.put(SERVICE_ACCOUNTS, accountOf(pipeline).name, pipeline, { [NOTES[which]]: JSON.stringify(attempt) });
  }

  /** By the id of each of a tenant's pipelines that a job has tried. */
  async notesIn(tenantUid: string): Promise<Map<string | undefined, Notes>> {
    const read = ({ metadata }: KubeObject, which: keyof Notes): Attempt | undefined =>
      orUndefined(() => attemptSchema.parse(JSON.parse(metadata.annotations?.[NOTES[which]] ?? '')));
    return new Map(
      (await this.list(SERVICE_ACCOUNTS, tenantUid)).map((account) => [
        pipelineOfAccount(account)?.id,
        { lastRun: read(account, 'lastRun'), lastRefusal: read(account, 'lastRefusal') },
      ]),
    );
  }

  /** The jobs of one run share its Secret, and so count once. */
  async issue(pipeline: Placed, attempt: Attempt): Promise<PipelineToken> {
    const name = runSecretName(pipeline, attempt.run);
    const secret = await this.turns.run(pipeline.tenantUid, async () => {
      await this.requireRoom(pipeline, name);
      const expiresAt = new Date(Date.now() + PIPELINE_SECONDS * 1000).toISOString();
      return this.put(SECRETS, name, pipeline, { [EXPIRES_AT]: expiresAt });
    });
    await this.note(pipeline, 'lastRun', attempt);
    const boundObjectRef = { apiVersion: 'v1', kind: 'Secret', name, uid: secret.metadata.uid };
    const { status } = await this.manager.service.request<{ status: { token: string; expirationTimestamp: string } }>({
      method: 'POST',
      path: resourcePath(SERVICE_ACCOUNTS, accountOf(pipeline), 'token'),
      body: {
        apiVersion: 'authentication.k8s.io/v1',
        kind: 'TokenRequest',
        spec: { expirationSeconds: PIPELINE_SECONDS, boundObjectRef },
      },
    });
    return { token: status.token, expiresAt: new Date(status.expirationTimestamp).toISOString() };
  }

  /**
   * This ends all its tokens, wherever it is bound. Where pipelines have been turned off, Planedeck has lost the right
   * to do so. It then makes no tokens either, so the last ones end within the hour.
   */
  async remove(pipeline: PipelineRef): Promise<void> {
    if (!this.hasNamespace) return;
    const account = accountOf(pipeline);
    await this.manager.service.delete(SERVICE_ACCOUNTS, account).catch((error: unknown) => {
      if (!isKubeError(error, 403)) throw error;
      log.warn("may not delete a removed pipeline's service account", { account: keyOf(account) });
    });
  }

  /** Removes the runs that have expired, and the accounts for which `isOver` resolves to true. */
  async sweep(isOver: (pipeline: Placed) => Promise<boolean>): Promise<void> {
    const { service } = this.manager;
    for (const run of await this.list(SECRETS))
      if (endOf(run) < Date.now()) await service.delete(SECRETS, run.metadata).catch(ignoring(409));
    for (const account of await this.list(SERVICE_ACCOUNTS)) {
      const pipeline = pipelineOfAccount(account);
      const tenantUid = account.metadata.labels?.[TENANT_LABEL] ?? '';
      if (pipeline && (await isOver({ ...pipeline, tenantUid })))
        await service.delete(SERVICE_ACCOUNTS, account.metadata).catch(ignoring(409));
    }
  }

  private async requireRoom({ tenant, tenantUid }: Placed, name: string): Promise<void> {
    const others = (await this.list(SECRETS, tenantUid)).filter((run) => endOf(run) > Date.now());
    if (others.length < MOST_RUNS || others.some(({ metadata }) => metadata.name === name)) return;
    const retryAfter = Math.ceil((Math.min(...others.map(endOf)) - Date.now()) / 1000) + 1;
    const message = `The pipelines of ${tenant} have had ${MOST_RUNS} runs within an hour, which is the limit. Try again in ${retryAfter} s.`;
    throw new AppError('TooManyRequests', message, { retryAfter });
  }

  /** Empty where pipelines have not been set up. */
  private async list(resource: Resource, tenantUid?: string): Promise<KubeObject[]> {
    if (!this.hasNamespace) return [];
    const labelSelector = tenantUid ? `${TENANT_LABEL}=${tenantUid}` : TENANT_LABEL;
    const found = await this.manager.service
      .list(resource, { namespace, labelSelector, metadataOnly: true })
      .catch(ignoring(403));
    return found?.items ?? [];
  }

  private async put(
    resource: Resource,
    name: string,
    { tenantUid }: Placed,
    annotations: Record<string, string>,
  ): Promise<KubeObject> {
    const { service } = this.manager;
    const metadata = { namespace, name, labels: { ...MANAGED_BY, [TENANT_LABEL]: tenantUid }, annotations };
    const patch = (): Promise<KubeObject> => service.patch(resource, metadata, { metadata });
    return (
      (await patch().catch(ignoring(404))) ??
      (await service.create(resource, { metadata }).catch(ignoring(409))) ??
      patch()
    );
  }
}

const pipelineOfAccount = ({ metadata: { name } }: KubeObject): PipelineRef | undefined =>
  pipelineOfSubject({ kind: 'ServiceAccount', namespace, name });
