import { get as getPlain } from 'node:http';
import { get as getSecure } from 'node:https';
import { isIP } from 'node:net';
import { rootCertificates, type TLSSocket } from 'node:tls';
import { hostOf } from '@/lib/endpoints/urls';
import { trimSlash } from '@/lib/gateway/matching';
import type { CheckStep, LiveCheck } from '@/lib/routing/api';
import { worstOf, type Verdict } from '@/lib/routing/hop';

export interface ProbeOptions {
  ca?: string;
  /** The kubeconfig skips verification here, so a certificate that cannot be verified is no fault. */
  unverified?: boolean;
  timeoutMs?: number;
}

const TIMEOUT_MS = 10_000;
const DAY_MS = 86_400_000;

/** One anonymous GET of `/readyz` under a server's URL. It follows no redirect and reads no body. */
export function probe(server: URL, { ca, unverified, timeoutMs = TIMEOUT_MS }: ProbeOptions = {}): Promise<LiveCheck> {
  // Built from its parts, so that credentials or a query in the URL are not sent.
  const url = new URL(`${server.origin}${trimSlash(server.pathname)}/readyz`);
  const isSecure = url.protocol === 'https:';
  const started = performance.now();
  const steps: CheckStep[] = [];
  let certificateExpiresAt: string | undefined;

  const pass = (step: CheckStep): void => {
    if (!steps.some((each) => each.step === step.step)) steps.push(step);
  };
  const resolved = (detail: string): void => {
    pass({ step: 'dns', verdict: 'ok', detail });
    if (!isSecure) pass({ step: 'tls', verdict: 'broken', detail: 'The URL is plain HTTP.' });
  };
  if (isIP(hostOf(url))) resolved('It is an address, so there is nothing to look up.');

  return new Promise((resolve) => {
    const finish = (last: CheckStep, latencyMs?: number): void => {
      request.destroy();
      const all = [...steps, last];
      resolve({ url: url.href, verdict: worstOf(all), steps: all, certificateExpiresAt, latencyMs });
    };
    // The certificate is judged below and not by the handshake, so that a bad one can be described. Nothing secret is sent.
    const options = { agent: false, signal: AbortSignal.timeout(timeoutMs), rejectUnauthorized: false };
    const request = (isSecure ? getSecure : getPlain)(url, { ...options, ca: ca && [...rootCertificates, ca] });
    request.on('socket', (socket) => {
      socket.on('lookup', (error) => error || resolved('The name resolves.'));
      socket.on('secureConnect', () => {
        const secure = socket as TLSSocket;
        const expiry = Date.parse(secure.getPeerCertificate().valid_to);
        if (!Number.isNaN(expiry)) certificateExpiresAt = new Date(expiry).toISOString();
        pass(certificateStep(secure, expiry, unverified));
      });
    });
    request.on('response', ({ statusCode = 0 }) =>
      finish(readyStep(statusCode), Math.round(performance.now() - started)),
    );
    request.on('error', ({ name, code = 'an unknown error' }: NodeJS.ErrnoException) => {
      const step = (['dns', 'tls'] as const)[steps.length] ?? 'readyz';
      const detail = name === 'AbortError' ? `No answer within ${timeoutMs / 1000} s.` : `It failed with ${code}.`;
      finish({ step, verdict: 'broken', detail });
    });
  });
}

export function checkStep(step: CheckStep['step'], verdict: Verdict, detail: string): CheckStep {
  return { step, verdict, detail };
}

function certificateStep({ authorized, authorizationError }: TLSSocket, expiry: number, unverified = false): CheckStep {
  const days = Math.floor((expiry - Date.now()) / DAY_MS);
  if (authorized)
    return checkStep('tls', 'ok', `The certificate is trusted, and expires in ${days} ${days === 1 ? 'day' : 'days'}.`);
  const code = String(authorizationError);
  if (unverified) {
    const detail = `The certificate cannot be verified (${code}). On loopback the kubeconfig skips that, as the kplane CLI does.`;
    return checkStep('tls', 'ok', detail);
  }
  const hint = /SELF_SIGNED|UNABLE_TO/.test(code) ? ' If its CA is your own, pass it with --tenant-ca.' : '';
  return checkStep('tls', 'broken', `The certificate is not accepted: ${code}.${hint}`);
}

function readyStep(status: number): CheckStep {
  const answered = `It answered ${status}`;
  if (status === 401 || status === 403)
    return checkStep('readyz', 'unknown', `${answered}: it is reachable, but tells nothing without credentials.`);
  const redirect = status >= 300 && status < 400 ? ', a redirect, which was not followed' : '';
  return checkStep('readyz', status === 200 ? 'ok' : 'broken', `${answered}${redirect}.`);
}
