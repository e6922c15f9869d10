import type { Ref } from '@/lib/kube/object';
import { qualifiedName, resourcePath, type Resource } from '@/lib/kube/resources';
import { ADVICE, explainRefusal, isTransient, silentWebhook } from '@/lib/snapshots/differences';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import { ruleOf } from '@/lib/snapshots/kinds';
import type { Content } from '@/lib/snapshots/values';
import type { KubeClient } from '../../kube/client';
import { ignoring, isKubeError, isOutage } from '../../kube/errors';
import type { KubeCall } from '../../kube/transport';
import { backoff, sleep } from '../../process/timing';
import type { Running } from '../job';
import { latestVersion, LOSSLESS } from '../pages';

const RETRIES = { most: 4, withinMs: 20_000, longestPauseMs: 2_000 };
/** Once so many requests of one sort have failed for good in a row, the rest get one try each. */
const HOPELESS_AFTER = 16;
/** For the API server to hear that a webhook has changed. */
const CATCH_UP_MS = 10_000;
/** For `retryOnConflict`, since controllers write to an object as soon as it is there. */
export const AMONG_CONTROLLERS = { attempts: 10, pauses: true };

/** Why a restore will not write one object as things stand. Its message has the way on. */
export class Obstacle extends Error {}

/** A restore's requests, which are tried again when they fail for a reason that may pass. */
export class Requests {
  private readonly failures = new Map<string, number>();

  constructor(
    private readonly job: Running<RestoreJournal>,
    readonly client: KubeClient,
    /** Lets requests past a webhook that does not answer, and resolves to whether it has. */
    private readonly exempt?: (webhook: string) => Promise<boolean>,
  ) {}

  get(type: Resource, ref: Ref): Promise<Content | undefined> {
    return this.send(type, { method: 'GET', path: resourcePath(type, ref) }).catch(ignoring(404));
  }

  send(type: Resource, call: KubeCall): Promise<Content> {
    const name = qualifiedName(type);
    const { encode } = ruleOf(name);
    const codec = encode ? { ...LOSSLESS, stringify: (body: unknown) => encode(LOSSLESS.stringify(body)) } : LOSSLESS;
    return this.retrying(`${call.method} ${name}`, () => this.client.request<Content>({ ...call, codec }));
  }

  /** A merge patch, or a list of JSON patch operations. It fails with 409 if the object is no longer as `live` has it. */
  patch(type: Resource, live: Content, patch: object, fieldManager: string, subresource?: 'status'): Promise<Content> {
    const { resourceVersion } = live.metadata;
    const [contentType, body] = Array.isArray(patch)
      ? ['json-patch', [{ op: 'add', path: '/metadata/resourceVersion', value: resourceVersion }, ...patch]]
      : ['merge-patch', { ...patch, metadata: { ...(patch as Partial<Content>).metadata, resourceVersion } }];
    return this.send(type, {
      method: 'PATCH',
      path: resourcePath(type, live.metadata, subresource),
      query: { fieldManager },
      contentType: `application/${contentType}+json`,
      body,
    });
  }

  async retrying<T>(sort: string, attempt: () => Promise<T>): Promise<T> {
    const began = Date.now();
    const exemptedAt = new Map<string, number>();
    for (let tries = 0; ; tries++) {
      try {
        const result = await attempt();
        this.failures.delete(sort);
        return result;
      } catch (error) {
        if (!isKubeError(error) || !isTransient(error)) throw error;
        const failures = this.failures.get(sort) ?? 0;
        if (tries >= RETRIES.most || Date.now() - began > RETRIES.withinMs || failures >= HOPELESS_AFTER) {
          const webhook = silentWebhook(error) ?? '';
          if (webhook && !exemptedAt.has(webhook) && (await this.exempt?.(webhook)))
            exemptedAt.set(webhook, Date.now());
          if (Date.now() - (exemptedAt.get(webhook) ?? 0) > CATCH_UP_MS) {
            this.failures.set(sort, failures + 1);
            throw error;
          }
        }
        await sleep(backoff(exemptedAt.size > 0 ? 0 : tries, RETRIES.longestPauseMs), this.job.signal);
        await this.job.proceed();
      }
    }
  }

  /**
   * Why one object or type failed, and the way on. It throws instead if the job has been stopped or the whole control
   * plane is at fault. A tenant's webhook can give any status, so the server itself is asked.
   */
  async explain(type: string, error: unknown): Promise<string> {
    if (error instanceof Obstacle) return error.message;
    if (error instanceof RangeError || error instanceof TypeError) return ADVICE.odd;
    if (!isKubeError(error)) throw error;
    if (isKubeError(error, 401, 403) || isOutage(error)) await latestVersion(this.client);
    return explainRefusal(type, error);
  }
}
