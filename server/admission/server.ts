import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import { WEBHOOK_PATHS } from '@/lib/admission/configuration';
import { admissionReview, replyTo, type AdmissionDecision, type AdmissionRequest } from '@/lib/admission/review';
import { secretIn, UNKNOWN_CALLER } from '@/lib/admission/vouching';
import { AppError, messageOf } from '@/lib/errors';
import { NAMESPACES } from '@/lib/kube/resources';
import { validate as parse } from '@/lib/schemas/validate';
import type { Manager } from '../cluster/manager';
import { MEGABYTE, readJson } from '../http/body';
import { drainable, listen } from '../http/listen';
import { errorResponse, sendJson } from '../http/errors';
import { log } from '../process/log';
import { requestScope } from '../process/request-scope';
import { mutate } from './mutate';
import { Vouchers, WebhookRegistration } from './registration';
import { validate, type JudgingServices } from './validate';

/** A review holds the object twice, and the API server takes objects of up to 3 MB. */
const BODY_LIMIT = 8 * MEGABYTE;
const CERTIFICATE_CHECK_MS = 2_000;
const WARN_EVERY_MS = 60_000;

const PHASES = { [WEBHOOK_PATHS.mutate]: mutate, [WEBHOOK_PATHS.validate]: validate };

export interface WebhookConfig {
  port: number;
  certFile: string;
  keyFile: string;
  clientCa?: string;
}

/**
 * Serves the admission webhook over TLS to the API server alone, and follows a renewed certificate. A refusal says no
 * more than the guards do. A request's URL may hold the secret, so it is never logged.
 */
export async function serveWebhook(
  host: string,
  config: WebhookConfig,
  manager: Manager,
  services: JudgingServices & { webhook: WebhookRegistration; vouchers: Vouchers },
  count: (labels: { phase: string; result: string }) => void,
): Promise<{ port: number; close(): Promise<void> }> {
  async function decide(phase: keyof typeof PHASES, request: AdmissionRequest): Promise<AdmissionDecision> {
    try {
      // A namespace is judged without the cache.
      const behind = request.kind.kind !== NAMESPACES.kind && manager.watches.guardsRefusal();
      if (behind) throw behind;
      return await PHASES[phase](request, manager, services);
    } catch (error) {
      return { refusal: errorResponse(error).body.error };
    }
  }

  let warnedAt = -Infinity;
  function turnAway(phase: string): undefined {
    count({ phase, result: 'UnknownCaller' });
    if (performance.now() - warnedAt < WARN_EVERY_MS) return;
    warnedAt = performance.now();
    log.warn('the webhook turned away a caller that it cannot tell is the API server', {
      remedy: 'If writes are being refused, "planedeck doctor" says why.',
    });
  }

  /** Undefined for a caller that is not known to be the API server. */
  async function answer(incoming: IncomingMessage): Promise<object | undefined> {
    const [path = ''] = incoming.url?.split('?') ?? [];
    const secret = secretIn(path);
    const phase = Object.values(WEBHOOK_PATHS).find((each) => each === path);
    if (!(phase ?? secret) || incoming.method !== 'POST')
      throw new AppError('NotFound', 'This port serves admission reviews only.');
    if (secret && !(await services.webhook.isSecret(secret))) return turnAway('vouch');

    const { request } = parse(admissionReview, await readJson(incoming, BODY_LIMIT));
    const { vouchers } = services;
    if (!phase) {
      vouchers.vouchFor(request);
      return replyTo(request, {});
    }
    // With a client CA, TLS has already shown who the caller is.
    if (config.clientCa === undefined && !(await vouchers.cover(request))) return turnAway(phase.slice(1));
    return requestScope.run({ id: request.uid }, async () => {
      const decision = await decide(phase, request);
      const { operation, kind, namespace, userInfo } = request;
      const code = decision.refusal?.code;
      count({ phase: phase.slice(1), result: code ?? 'Allowed' });
      if (code && !request.dryRun)
        log.info('refused a write', { operation, kind: kind.kind, namespace, user: userInfo.username, code });
      return replyTo(request, decision);
    });
  }

  let material = readMaterial(config);
  const clients = { requestCert: config.clientCa !== undefined };
  const server = createServer({ ...material, ...clients }, (incoming, response) => {
    void answer(incoming)
      .then((body) => ({ status: 200, body }), errorResponse)
      .then(({ status, body }) => {
        // Not as a review's refusal, which would also hold the writes of a webhook that may fail.
        if (!body) response.writeHead(403, { 'Content-Type': 'text/plain' }).end(UNKNOWN_CALLER);
        else sendJson(response, { status, body });
      });
  });
  const drain = drainable(server);
  const port = await listen(server, host, config.port, '--webhook-port');

  const timer = setInterval(() => {
    try {
      const next = readMaterial(config);
      if (next.cert === material.cert) return;
      server.setSecureContext((material = next));
      log.info("took up the webhook's renewed certificate");
    } catch {
      // The two files may be half replaced. The old pair serves until they agree again.
    }
  }, CERTIFICATE_CHECK_MS);
  return { port, close: () => drain().finally(() => clearInterval(timer)) };
}

function readMaterial({ certFile, keyFile, clientCa }: WebhookConfig): SecureContextOptions {
  try {
    const material = { cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8'), ca: clientCa };
    createSecureContext(material);
    return material;
  } catch (error) {
    throw new AppError(
      'Invalid',
      `--webhook-cert and --webhook-key must be a PEM certificate and its key: ${messageOf(error)}`,
    );
  }
}
