import * as oidc from 'openid-client';
import { failureOfAnswer, SignInError, type SignInFailure } from '@/lib/sign-in/failures';
import { log } from '../process/log';

type Cause = Error & { code?: unknown };

/** Logs what went wrong with the provider in its own words, and throws what a user may be told. */
export function explain(error: unknown): never {
  const { failure, cause } = diagnose(error);
  log.warn('a request to the identity provider failed', { failure, cause });
  throw new SignInError(failure);
}

function diagnose(error: unknown): { failure: SignInFailure; cause: string } {
  if (error instanceof oidc.ResponseBodyError || error instanceof oidc.AuthorizationResponseError) {
    const cause = [error.error, error.error_description].filter(Boolean).join(': ');
    // An unknown error in a redirect is about this user. From the token endpoint, it must end no login.
    const otherwise = error instanceof oidc.AuthorizationResponseError ? 'refused' : 'unavailable';
    return { failure: failureOfAnswer(error.error, error.error_description) ?? otherwise, cause };
  }
  if (error instanceof oidc.WWWAuthenticateChallengeError) return { failure: 'client', cause: error.message };

  const causes: Cause[] = [];
  let last = error;
  for (; last instanceof Error; last = last.cause) causes.push(last);
  // The library ends the chain with the response, or with the values that it compared.
  const { status, url, attribute, claim, expected, body, claims } = Object(last) as Compared;
  const cause = causes.map(({ message }) => message).join(': ');
  const hasCode = (pattern: RegExp): boolean => causes.some(({ code }) => pattern.test(String(code)));

  if (attribute === 'issuer' || claim === 'iss')
    return { failure: 'issuer', cause: `the provider calls itself ${body?.issuer ?? claims?.iss}, not ${expected}` };
  if (status) {
    const isAbsent = status < 500 && status !== 429 && url?.includes('/.well-known/');
    return { failure: isAbsent ? 'issuer' : 'unavailable', cause: `${cause}: ${status} from ${url}` };
  }
  if (hasCode(/CERT|UNABLE_TO_VERIFY/)) return { failure: 'certificate', cause };
  if (hasCode(/^OAUTH_JWT_TIMESTAMP/)) return { failure: 'clock', cause };
  const isNetwork = hasCode(/^(E[A-Z]+$|EAI_|UND_ERR_|OAUTH_TIMEOUT$)/) || cause.startsWith('fetch failed');
  return { failure: isNetwork ? 'unreachable' : 'unavailable', cause };
}

interface Compared {
  status?: number;
  url?: string;
  attribute?: string;
  claim?: string;
  expected?: string;
  body?: { issuer?: string };
  claims?: { iss?: string };
}
