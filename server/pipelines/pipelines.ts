import { AppError, messageOf } from '@/lib/errors';
import type { KubeObject } from '@/lib/kube/object';
import { NAMESPACES, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import type { Attempt, PipelineSignInRequest, PipelineToken } from '@/lib/pipelines/api';
import { PIPELINES_FORMAT, type Pipeline, type TenantPipelines } from '@/lib/pipelines/record';
import { mismatchOf, runOf, sourceOfJob } from '@/lib/pipelines/rule';
import { permission } from '@/lib/rbac/permissions';
import { pipelineKey, usernameOf, type PipelineRef } from '@/lib/rbac/pipelines';
import { PIPELINES_NAMESPACE } from '@/lib/state';
import type { Actors } from '../cluster/actor';
import type { Manager } from '../cluster/manager';
import type { NoticeHub } from '../cluster/notices';
import { RecordStore, type Readable } from '../cluster/record-store';
import { cannotCheck } from '../cluster/watches';
import { readOnlyRefusal } from '../kube/client';
import { KeyedLimit } from '../process/keyed-limit';
import { log } from '../process/log';
import type { Tenants } from '../tenants/tenants';
import { Accounts, type Placed } from './accounts';
import { Issuers, NO_ISSUERS } from './issuers';

const MAKING_TOKENS = {
  ...permission('create', SERVICE_ACCOUNTS, { namespace: PIPELINES_NAMESPACE }),
  subresource: 'token',
};
/** Any repository can be refused as often as it likes, so past this many notes that wait, a refusal is only logged. */
const MOST_WAITING_NOTES = 2;

/** Each tenant's pipelines, and the exchange of a job's token for one of its pipeline's ServiceAccount. */
export class Pipelines {
  readonly records: RecordStore<TenantPipelines>;
  readonly issuers: Issuers;
  readonly accounts: Accounts;
  private readonly sweepRecords: () => Promise<void>;
  private readonly noting = new KeyedLimit(1);

  constructor(
    private readonly manager: Manager,
    private readonly actors: Actors,
    private readonly tenants: Tenants,
    private readonly notices: NoticeHub,
  ) {
    this.records = new RecordStore(manager, PIPELINES_FORMAT, { feature: 'Signing in from pipelines' });
    this.issuers = new Issuers(manager.config);
    this.accounts = new Accounts(manager);
    this.records.cache.subscribe((next, previous) => this.announce((next ?? previous)?.content?.tenant));
    this.sweepRecords = this.records.sweep((records) => this.abandoned(records));
    manager.sweep(() => this.sweepAccounts());
  }

  /** Why this installation can let no job in. */
  async obstacle(): Promise<string | undefined> {
    if (this.issuers.allowed.length === 0) return NO_ISSUERS;
    if (this.issuers.audiences.length === 0)
      return "A job's token must be for Planedeck's public URL, and it has none. A platform admin can set --public-url.";
    if (await this.isPrepared()) return undefined;
    return `Pipelines need the namespace ${PIPELINES_NAMESPACE}, and Planedeck needs the role planedeck-pipelines there. A platform admin can see what is missing on the Status page.`;
  }

  /** From the cache, those of the namespace that has this name now. */
  of(tenant: string): Pipeline[] {
    const metadata = this.manager.fleet.namespaces.get({ name: tenant })?.metadata;
    if (!metadata?.uid || metadata.deletionTimestamp) return [];
    return this.records.cached(metadata.uid)?.content?.items ?? [];
  }

  /** Whether a tenant has a record that this release cannot read. `of` then finds none of its pipelines. */
  isUnreadable(tenantUid: string): boolean {
    const record = this.records.cached(tenantUid);
    return record !== undefined && record.content === undefined;
  }

  exists({ tenant, id }: PipelineRef): boolean {
    return this.of(tenant).some((each) => each.id === id);
  }

  /** From the API server. */
  async read(tenantUid: string): Promise<Pipeline[]> {
    return (await this.records.read(tenantUid))?.items ?? [];
  }

  /** It is empty if the record cannot be read. */
  cached(tenantUid: string): Pipeline[] {
    return this.records.cached(tenantUid)?.content?.items ?? [];
  }

  /** One conditional write, so that names and the limit hold across replicas. */
  async change(tenant: string, tenantUid: string, change: (items: Pipeline[]) => Pipeline[]): Promise<void> {
    await this.records.change(tenantUid, (stored) => ({ tenant, items: change(stored?.items ?? []) }));
  }

  /** The rule goes before the account, or a job could have the account made again. */
  async remove(pipeline: Placed): Promise<void> {
    await this.change(pipeline.tenant, pipeline.tenantUid, (items) => items.filter(({ id }) => id !== pipeline.id));
    await this.accounts.remove(pipeline);
  }

  /** Gives a restored namespace the pipelines that it had under an earlier UID. The sweep then removes the old record. */
  async relink(earlierUid: string, uid: string): Promise<void> {
    const earlier = await this.records.read(earlierUid);
    if (earlier) await this.bringBack(earlier.tenant, uid, earlier.items);
  }

  /** A pipeline of the same name that exists stays as it is. */
  bringBack(tenant: string, tenantUid: string, earlier: Pipeline[]): Promise<void> {
    return this.change(tenant, tenantUid, (items) => [
      ...items,
      ...earlier.filter(({ name }) => !items.some((each) => each.name === name)),
    ]);
  }

  /** Until the job's claims have matched, nothing that it waits for or is told depends on the tenant or the pipeline. */
  async signIn({ tenant, name, idToken }: PipelineSignInRequest): Promise<PipelineToken> {
    const job = await this.issuers.verify(idToken.trim());
    if (!this.manager.service.canWrite) throw readOnlyRefusal();
    const obstacle = await this.obstacle();
    if (obstacle) throw new AppError('Unavailable', obstacle);
    if (!this.records.isCurrent || this.tenants.watch.refusal()) throw cannotCheck();

    const refusal = new AppError(
      'Unauthenticated',
      `No pipeline ${pipelineKey({ tenant, name })} lets this job in. If it exists, an owner can see why on the tenant's Members tab, or with "planedeck pipelines ${tenant}".`,
    );
    const { forest } = this.tenants.watch;
    const rule = forest.has(tenant) ? this.of(tenant).find((each) => each.name === name) : undefined;
    if (!rule) throw refusal;
    const pipeline = {
      tenant,
      name,
      id: rule.id,
      tenantUid: forest.namespaces.get({ name: tenant })?.metadata.uid ?? '',
    };
    const attempt = { at: new Date().toISOString(), run: runOf(job), source: sourceOfJob(job) };
    const reason = mismatchOf(rule, job);
    if (reason) {
      setImmediate(() => this.noteRefusal(pipeline, { ...attempt, reason }));
      throw refusal;
    }

    const issued = await this.accounts.issue(pipeline, attempt);
    // The cache may have been behind a removal. One that comes after this read deletes the account itself.
    if (await this.isOver(pipeline)) {
      await this.accounts.remove(pipeline);
      throw refusal;
    }
    const { at, run, source } = attempt;
    const who = { at, run, user: usernameOf(pipeline), request: 'POST /sign-in/pipeline' };
    await this.actors.activity.record([{ ...who, namespace: tenant, action: `signed in from ${source}` }]);
    this.announce(tenant);
    return issued;
  }

  /** What the leader does once a minute. */
  async sweep(): Promise<void> {
    await this.sweepRecords();
    await this.sweepAccounts();
  }

  /** `install` makes the namespace everywhere, and only an installation that uses pipelines binds the role there. */
  private async isPrepared(): Promise<boolean> {
    return this.accounts.hasNamespace && this.actors.system('checking its own rights').can(MAKING_TOKENS);
  }

  private noteRefusal(pipeline: Placed, attempt: Attempt): void {
    log.info('refused a job', {
      pipeline: pipelineKey(pipeline),
      run: attempt.run,
      source: attempt.source,
      cause: attempt.reason,
    });
    if (this.noting.sizeOf(pipeline.id) >= MOST_WAITING_NOTES) return;
    this.noting
      .run(pipeline.id, () => this.accounts.note(pipeline, 'lastRefusal', attempt))
      .then(() => this.announce(pipeline.tenant))
      .catch((error: unknown) => log.warn('cannot note why a job was refused', { cause: messageOf(error) }));
  }

  private announce(tenant: string | undefined): void {
    if (tenant) this.notices.publish({ topic: 'tenant', namespace: tenant });
  }

  private async isOver({ tenant, tenantUid, id }: Placed): Promise<boolean> {
    const [namespace, record] = await Promise.all([
      this.manager.service.get(NAMESPACES, { name: tenant }),
      this.records.fetch(tenantUid),
    ]);
    const isThere = namespace?.metadata.uid === tenantUid && !namespace.metadata.deletionTimestamp;
    return !isThere || !record?.content?.items.some((each) => each.id === id);
  }

  private async sweepAccounts(): Promise<void> {
    if (await this.isPrepared())
      await this.accounts.sweep(async (pipeline) => !this.exists(pipeline) && this.isOver(pipeline));
  }

  /** The record of a namespace that has gone stays for as long as the tree offers to relink it. */
  private async abandoned(records: Readable<TenantPipelines>[]): Promise<KubeObject[]> {
    const { forest } = this.tenants.watch;
    const abandoned: KubeObject[] = [];
    for (const record of this.tenants.watch.refusal() ? [] : records) {
      const [uid, { tenant: name, items }] = [this.records.idOf(record), record.content];
      const isKept = async (): Promise<boolean> =>
        forest.tree.get(name)?.uid === uid ||
        (await this.manager.service.get(NAMESPACES, { name }))?.metadata.uid === uid;
      if (items.length === 0 || !(await isKept())) abandoned.push(record);
    }
    return abandoned;
  }
}
