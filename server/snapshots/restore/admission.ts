import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import { ADMIN_ACCOUNT_USER } from '@/lib/kplane';
import { qualifiedName, type Resource } from '@/lib/kube/resources';
import type { Mapper } from '@/lib/mapper/mapper';
import { isKeptByAddon } from '@/lib/schemas/addon';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import { isExempting, RESTORING, withExemption, withoutExemptions } from '@/lib/snapshots/objects';
import { PASSING_MANAGER } from '@/lib/snapshots/ownership';
import { listAt, textAt, type Content } from '@/lib/snapshots/values';
import type { KubeClient } from '../../kube/client';
import { retryOnConflict } from '../../kube/errors';
import type { Running } from '../job';
import { listPages } from '../pages';
import { Requests } from './requests';

const UNFINISHED = `A webhook may still have the match condition ${RESTORING}, which lets the control plane's admin account past it. Remove that, or restore again.`;
const MUTATING_POLICIES = { group: MUTATING_WEBHOOKS.group, plural: 'mutatingadmissionpolicies' };

async function listAll(client: KubeClient, type: Resource): Promise<Content[]> {
  const all: Content[] = [];
  for await (const { items } of listPages(client, type)) all.push(...items);
  return all;
}

/** Whether a restore has let its writes past a webhook, and has not yet taken that back. */
export const hasExemptions = ({ notes }: RestoreJournal): boolean => notes.includes(UNFINISHED);

/** Takes back every exemption, whichever restore made it. */
export async function endExemptions(job: Running<RestoreJournal>, client: KubeClient): Promise<void> {
  for (const type of [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS])
    await retryOnConflict(async () => {
      for (const live of await listAll(client, type)) {
        const { webhooks } = withoutExemptions(live);
        const metadata = { resourceVersion: live.metadata.resourceVersion };
        if (webhooks !== live.webhooks) await client.patch(type, live.metadata, { metadata, webhooks });
      }
    });
  job.journal.notes = job.journal.notes.filter((note) => note !== UNFINISHED);
}

/** The tenant's own webhooks and policies, as far as they bear on a restore. */
export class Admission {
  /** The plurals that something mutates, or `*`. */
  private mutated?: Set<unknown>;
  private readonly exempting = new Map<string, Promise<boolean>>();

  constructor(
    private readonly job: Running<RestoreJournal>,
    private readonly client: KubeClient,
    private readonly live: Mapper,
    /** Whether the snapshot holds this configuration, or the restore prunes it. */
    private readonly mayPass: (type: string, name: string) => boolean,
  ) {}

  /** Call before the first write, and again once webhooks and policies have been restored. */
  async read(): Promise<void> {
    const policyType = this.live.find(MUTATING_POLICIES);
    const [mutating, validating, policies] = await Promise.all([
      listAll(this.client, MUTATING_WEBHOOKS),
      listAll(this.client, VALIDATING_WEBHOOKS),
      policyType ? listAll(this.client, policyType) : [],
    ]);
    const webhooksOf = (all: Content[]): unknown[] => all.flatMap((each) => listAt(each, 'webhooks'));
    const rules = [
      ...webhooksOf(mutating).flatMap((webhook) => listAt(webhook, 'rules')),
      ...policies.flatMap((policy) => listAt(policy, 'spec', 'matchConstraints', 'resourceRules')),
    ];
    this.mutated = new Set(rules.flatMap((rule) => listAt(rule, 'resources')).map((it) => String(it).split('/')[0]));
    // A restore that was killed has left them.
    if (webhooksOf([...mutating, ...validating]).some(isExempting)) this.job.note(UNFINISHED);
  }

  mayChange({ plural }: Resource): boolean {
    return !this.mutated || this.mutated.has('*') || this.mutated.has(plural);
  }

  /**
   * A webhook whose backend was wiped would refuse the very restore that brings the backend back. A match condition lets
   * the restore's account past it, and leaves it in force for everyone else. A platform's webhook is never passed.
   */
  exempt(webhook: string): Promise<boolean> {
    const under = this.exempting.get(webhook);
    if (under) return under;
    const begun = retryOnConflict(() => this.addCondition(webhook));
    this.exempting.set(webhook, begun);
    // Restoring the configuration takes the condition away again, so only a refusal is remembered.
    const forget = (): boolean => this.exempting.delete(webhook);
    begun.then((isExempt) => isExempt && forget(), forget);
    return begun;
  }

  private async addCondition(webhook: string): Promise<boolean> {
    const { job, client } = this;
    let isExempt = false;
    for (const type of [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS])
      for (const live of await listAll(client, type)) {
        const found = listAt(live, 'webhooks').find((each) => textAt(each, 'name') === webhook);
        if (!found || isKeptByAddon(live.metadata) || !this.mayPass(qualifiedName(type), live.metadata.name)) continue;
        isExempt = true;
        job.note(`The webhook ${webhook} did not answer, so the restore's own writes went past it.`);
        if (isExempting(found)) continue;
        job.note(UNFINISHED);
        await job.save();
        const { webhooks } = withExemption(live, webhook, await this.username());
        await new Requests(job, client).patch(type, live, { webhooks }, PASSING_MANAGER);
      }
    return isExempt;
  }

  /** A webhook for every resource also fails the question, and then kplane's usual account is assumed. */
  private async username(): Promise<string> {
    const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
    const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
    const review = await this.client.request({ method: 'POST', path, body }).catch(() => undefined);
    return textAt(review, 'status', 'userInfo', 'username') ?? ADMIN_ACCOUNT_USER;
  }
}
