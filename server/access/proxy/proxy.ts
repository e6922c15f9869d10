import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { isDryRun, type Audited } from '@/lib/access/audit';
import { holderOf, type Grant } from '@/lib/access/grant';
import { impersonatesAnother, INERT_HEADERS } from '@/lib/access/headers';
import {
  isLongRunning,
  levelNeeded,
  newNamespaceNamedIn,
  readProxyRequest,
  RESERVED_NAMESPACE,
  reservedNamespaceRefusal,
  type ProxyRequest,
} from '@/lib/access/request';
import { AppError, clientGone, isAppError, messageOf } from '@/lib/errors';
import { ADMIN_ACCOUNT_USER } from '@/lib/kplane';
import { qualifiedName } from '@/lib/kube/resources';
import { Listeners } from '@/lib/listeners';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { Manager } from '../../cluster/manager';
import { MEGABYTE, readBytes } from '../../http/body';
import { errorResponse, sendStatus } from '../../http/errors';
import { DRAIN_MS } from '../../http/listen';
import type { Answer } from '../../http/sender';
import { isUpgrade } from '../../http/server';
import { requestScope } from '../../process/request-scope';
import { sleep, waitUntil } from '../../process/timing';
import { Upstreams, type Upstream } from '../../shared-server/upstreams';
import { Grants } from '../grants';
import { UsageLog } from '../usage-log';
import { OwnDiscovery } from './discovery';
import { auditor, CARRY_OBJECTS, dryRunNamespace, forward, relay, type DryRunOutcome } from './forward';
import { Gate } from './gate';
import { PendingWrite } from './pending-write';
import { warningHeader, type Admitted, type ProxyPolicy } from './policy';

const RECHECK_MS = 1_000;
/** Open requests on one replica, watches included: of one person or named token, and into one namespace. */
export const OPEN_LIMITS = { holder: 2_500, namespace: 5_000 };

/** Serves `/k8s/<namespace>/<name>`. It takes only its own tokens, and never a cookie. */
export class KubernetesProxy {
  /** Told of each admitted request as it ends, with the status that its client got. */
  readonly finished = new Listeners<[Admitted, status: number]>();
  private readonly open = new Map<ServerResponse, { admitted: Admitted; isEndless: boolean }>();
  private readonly counts = new Map<string, number>();
  private readonly discovery: OwnDiscovery;

  constructor(
    private readonly manager: Manager,
    private readonly gate: Gate,
    private readonly grants: Grants,
    private readonly upstreams: Upstreams,
    private readonly usage: UsageLog,
    private readonly policies: ProxyPolicy[],
  ) {
    this.discovery = new OwnDiscovery(upstreams);
    manager.run((signal) => this.run(signal));
  }

  get openRequests(): number {
    return this.open.size;
  }

  /** Never rejects. */
  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    let asked: ProxyRequest | undefined;
    try {
      // A pipelined request waits its turn. Until then its response would never hear that the client has gone.
      if (!response.socket) await once(response, 'socket');
      asked = readProxyRequest(request.method ?? '', request.url ?? '');
      const admitted = { asked, ...(await this.gate.admit(request.headers.authorization, asked.controlPlane)) };
      Object.assign(requestScope.getStore() ?? {}, { user: holderOf(admitted.grant) });
      if (request.socket.destroyed) return;
      response.once('close', () => this.finished.emit(admitted, response.statusCode));
      await this.pass(request, response, admitted);
    } catch (error) {
      const isGone = error === request.errored || (request.socket.destroyed && !isAppError(error));
      refuse(response, isGone ? clientGone() : error, { isDiscovery: !asked?.target });
    }
  }

  private async pass(request: IncomingMessage, response: ServerResponse, admitted: Admitted): Promise<void> {
    const { asked, grant, controlPlane } = admitted;
    const { target } = asked;
    this.enter(response, admitted);
    if (impersonatesAnother(request.headers, grant.level))
      throw new AppError(
        'Forbidden',
        `Planedeck does not pass on --as, since kplane ignores it for custom resources. Leave it out, or ask with "kubectl auth can-i". A tool that must impersonate, such as Argo CD, can name ${ADMIN_ACCOUNT_USER} if it has admin access.`,
      );

    const isAudited = levelNeeded(asked) === 'admin' && !grant.isControllers;
    // The role inside says the same. This holds even where a tenant has bound every ServiceAccount to more.
    if (isAudited && grant.level === 'view') {
      this.usage.audit(controlPlane, grant, { ...asked, status: 403, isDryRun: false });
      throw new AppError(
        'Forbidden',
        'This is read-only access, which cannot write, exec or read Secrets. An editor or an owner can get admin access from the Access tab.',
      );
    }

    for (const policy of this.policies) policy.admit?.(admitted);
    for (const policy of this.policies) {
      const turn = policy.pace?.(admitted);
      if (!turn) continue;
      await turn;
      if (!this.open.has(response)) return;
    }
    const warnings = this.policies.flatMap((policy) => policy.warnings?.(admitted) ?? []).map(warningHeader);

    this.noteUse(grant, controlPlane);
    if (isAudited) await this.gate.controllers.awaitStart(controlPlane, asked, () => this.open.has(response));

    const type =
      target && asked.verb !== 'create' ? qualifiedName({ group: target.group, plural: target.resource }) : undefined;
    let upstream = await this.upstreams.to(controlPlane, grant.level, type);
    const missing = await this.discovery.typeMissingFrom(upstream.readable, asked, controlPlane);
    if (missing) upstream = await this.upstreams.to(controlPlane, grant.level, missing);
    const options = isUpgrade(response) ? undefined : await optionsIn(request);
    const tried = await this.checkNewNamespace(request, response, admitted, upstream);
    // An upgrade is passed on without its body, so it stores nothing.
    const isWrite = CARRY_OBJECTS.includes(request.method ?? '') && !isUpgrade(response) && !tried?.refusal;
    const { body, refusal } = isWrite
      ? await this.checkWrite(request, response, admitted, upstream, tried?.body)
      : (tried ?? { body: options, refusal: undefined });
    if (request.socket.destroyed) return;
    if (!target && (await this.discovery.serve(request, response, asked, controlPlane))) return;

    const audited = { ...asked, isDryRun: isDryRun(asked, options && Buffer.from(options).toString()) };
    const log = (outcome: Audited): void => this.usage.audit(controlPlane, grant, outcome);
    const audit = isAudited ? auditor(request, response, audited, log) : undefined;
    const fail = (error: unknown): void =>
      refuse(response, this.upstreamFailure(request, admitted, error), { isDiscovery: !target });
    const inspect = (answer: Answer): void => {
      audit?.(answer);
      if (warnings.length > 0) answer.headers.warning = [answer.headers.warning ?? [], warnings].flat().join(', ');
      // Passing on a 401 would tell the client that its own token is bad. A 401 from a proxied pod is meant for the client.
      if (answer.statusCode === 401 && target?.subresource !== 'proxy')
        throw new AppError(
          'Unavailable',
          "The control plane refuses Planedeck's credential. If that lasts, an owner can rotate its credentials.",
          { retryAfter: 1 },
        );
    };
    const how = { upstream, rest: asked.rest, body, inspect, fail };
    if (refusal) relay(refusal, response, how);
    else forward(request, response, how);
  }

  private noteUse(grant: Grant, controlPlane: ControlPlane): void {
    if (grant.isControllers) return;
    this.grants.touch(grant);
    this.usage.touch(controlPlane);
    this.gate.controllers.touch(controlPlane);
  }

  private async checkWrite(
    request: IncomingMessage,
    response: ServerResponse,
    admitted: Admitted,
    upstream: Upstream,
    body: Uint8Array | undefined,
  ): Promise<PendingWrite> {
    const failure = (error: unknown): AppError =>
      request.socket.destroyed ? clientGone() : this.upstreamFailure(request, admitted, error);
    const write = new PendingWrite(request, response, admitted.asked, upstream, failure, body);
    for (const policy of this.policies) if (!write.refusal) await policy.admitWrite?.(admitted, write);
    return write;
  }

  /** Refuses to create the reserved namespace. If that took a dry run, it resolves to what became of it. */
  private async checkNewNamespace(
    request: IncomingMessage,
    response: ServerResponse,
    admitted: Admitted,
    upstream: Upstream,
  ): Promise<DryRunOutcome | undefined> {
    const { asked, grant, controlPlane } = admitted;
    const namedIn = newNamespaceNamedIn(asked, request.headers['content-type']);
    // An upgrade is passed on without its body.
    if (!namedIn || !asked.target || (namedIn === 'body' && isUpgrade(response))) return undefined;
    const tried =
      namedIn === 'body'
        ? await dryRunNamespace(request, response, upstream).catch((error: unknown) => {
            throw request.socket.destroyed ? clientGone() : this.upstreamFailure(request, admitted, error);
          })
        : undefined;
    if ((tried?.name ?? asked.target.name) !== RESERVED_NAMESPACE) return tried;
    const target = { ...asked.target, name: RESERVED_NAMESPACE };
    this.usage.audit(controlPlane, grant, { ...asked, target, status: 403, isDryRun: isDryRun(asked, undefined) });
    throw reservedNamespaceRefusal();
  }

  private upstreamFailure(request: IncomingMessage, { grant, controlPlane }: Admitted, error: unknown): AppError {
    this.upstreams.distrust(controlPlane, grant.level);
    if (isAppError(error)) return error;
    // A write may have gone through, so only a read is worth repeating unasked.
    const retryAfter = request.method === 'GET' ? 1 : undefined;
    const message = `The control plane cannot be reached: ${messageOf(error)}. See its Routing tab, under Details.`;
    return new AppError('Unavailable', message, { retryAfter });
  }

  private enter(response: ServerResponse, admitted: Admitted): void {
    const { asked, grant } = admitted;
    const all = [
      [grant.name ? `token ${grant.id}` : `user ${grant.user.username}`, OPEN_LIMITS.holder, 'You have'],
      [`namespace ${asked.controlPlane.namespace}`, OPEN_LIMITS.namespace, "This namespace's control planes have"],
    ] as const;
    // The controllers have their token's limit, and take nothing of what the namespace's people share.
    const limits = grant.isControllers ? all.slice(0, 1) : all;
    for (const [key, limit, who] of limits)
      if ((this.counts.get(key) ?? 0) >= limit)
        throw new AppError(
          'TooManyRequests',
          `${who} ${limit} requests and watches open, which is the limit. Close some of them, and try again.`,
          { retryAfter: 1 },
        );
    const isEndless = isLongRunning(asked) || isUpgrade(response);
    if (isEndless && this.manager.signal.aborted)
      throw new AppError('Unavailable', 'This replica is stopping.', { retryAfter: 1 });

    const count = (step: number): void => {
      for (const [key] of limits) {
        const total = (this.counts.get(key) ?? 0) + step;
        if (total > 0) this.counts.set(key, total);
        else this.counts.delete(key);
      }
    };
    count(1);
    this.open.set(response, { admitted, isEndless });
    response.once('close', () => {
      count(-1);
      this.open.delete(response);
    });
  }

  /** Ends what is open once its token would no longer be admitted. At the end, clients of watches connect elsewhere. */
  private async run(signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await sleep(RECHECK_MS, signal)) {
      this.gate.canJudge();
      const checks = new Map<string, Promise<unknown>>();
      for (const [response, { admitted }] of this.open) {
        const { grant } = admitted;
        if (this.policies.some((policy) => policy.keepsOpen?.(admitted) === false)) response.destroy();
        const check =
          checks.get(grant.id) ?? this.gate.check(grant).then((controlPlane) => this.noteUse(grant, controlPlane));
        checks.set(grant.id, check);
        check.catch(() => response.destroy());
      }
    }
    for (const [response, { isEndless }] of this.open) if (isEndless) response.destroy();
    await waitUntil('requests to finish', () => this.open.size === 0, { timeoutMs: DRAIN_MS }).catch(() => undefined);
    await this.usage.flush();
  }
}

/**
 * The body of a DELETE, or of any other method that carries no object. It is read whole: sent on without a length, a
 * chunked one would be taken for a second request.
 */
async function optionsIn(request: IncomingMessage): Promise<Uint8Array | undefined> {
  const { method = '', headers } = request;
  if (CARRY_OBJECTS.includes(method) || !(headers['transfer-encoding'] ?? headers['content-length'])) return undefined;
  return readBytes(request, MEGABYTE / 10);
}

function refuse(response: ServerResponse, error: unknown, { isDiscovery }: { isDiscovery: boolean }): void {
  if (response.headersSent) return void response.destroy();
  const { status, body } = errorResponse(error);
  const { message, retryAfter } = body.error;
  sendStatus(response, status, message, {
    ...INERT_HEADERS,
    ...(retryAfter && { 'retry-after': String(retryAfter) }),
    // kubectl ignores the body of a failed discovery request, but it prints a warning.
    ...(isDiscovery && { warning: warningHeader(message) }),
  });
}
