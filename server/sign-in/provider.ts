import * as oidc from 'openid-client';
import { fetch } from 'undici';
import { z } from 'zod';
import { isAppError } from '@/lib/errors';
import { failureOfAnswer, SignInError, type SignInFailure } from '@/lib/sign-in/failures';
import { identityFromClaims } from '@/lib/sign-in/impersonation';
import { basicCredentials, defaultClientAuth, defaultScopes, isSharedIssuer } from '@/lib/sign-in/requests';
import { log } from '../process/log';
import { outboundDispatcher } from '../process/outbound-dispatcher';
import type { OidcConfig } from './config';
import type { Login } from './logins';

const TIMEOUT_SECONDS = 15;
/** A token is renewed this long before it expires, or for a brief one when a fifth of its life is left. */
const RENEW_EARLY_MS = 60_000;

type Tokens = oidc.TokenEndpointResponse & oidc.TokenEndpointResponseHelpers;

/** What ties a callback to the browser that began the sign-in. */
export const challengeSchema = z.object({ state: z.string(), nonce: z.string(), verifier: z.string() });
type Challenge = z.infer<typeof challengeSchema>;

export function newChallenge(): Challenge {
  return { state: oidc.randomState(), nonce: oidc.randomNonce(), verifier: oidc.randomPKCECodeVerifier() };
}

/** The OpenID Connect provider. It is discovered at first need, so that its outage cannot keep Planedeck from starting. */
export class Provider {
  private discovery: Promise<oidc.Configuration> | undefined;

  constructor(readonly config: OidcConfig) {}

  async authorizationUrl(redirectUri: string, { state, nonce, verifier }: Challenge): Promise<URL> {
    const configuration = await this.discover();
    return oidc.buildAuthorizationUrl(configuration, {
      ...this.config.authParams,
      redirect_uri: redirectUri,
      scope: this.scope(configuration),
      state,
      nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    });
  }

  async redeem(callback: URL, { state, nonce, verifier }: Challenge): Promise<Login> {
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
    const tokens = await oidc.authorizationCodeGrant(await this.discover(), callback, checks).catch(explain);
    if (!tokens.refresh_token) {
      log.warn('the identity provider sent no refresh token, so this login ends with its ID token', {
        remedy:
          'Google needs --oidc-auth-param access_type=offline,prompt=consent. ' +
          'Others need offline_access in --oidc-scopes, and some also --oidc-auth-param prompt=consent.',
      });
    }
    const { groups = 'groups' } = this.config.impersonation?.claims ?? {};
    if (groups in Object(tokens.claims()?._claim_names)) {
      log.warn("the identity provider left this user's groups out of the ID token", {
        remedy: 'Entra ID does so above 200 groups. Have it send only the groups that are assigned to the application.',
      });
    }
    return this.loginFrom(tokens);
  }

  /** Undefined if the provider has ended the login. An outage is thrown, since the login may outlast it. */
  async renew({ grant }: Login): Promise<Login | undefined> {
    if (!grant?.refreshToken) return undefined;
    const configuration = await this.discover();
    let { refreshToken } = grant;
    const refresh = async (parameters?: Record<string, string>): Promise<Tokens> => {
      const tokens = await oidc.refreshTokenGrant(configuration, refreshToken, parameters).catch(explain);
      refreshToken = tokens.refresh_token ?? refreshToken;
      return tokens;
    };
    try {
      let tokens = await refresh();
      // Entra ID promises an ID token only if `openid` is asked for. Others refuse a scope that they did not grant.
      if (!tokens.id_token) tokens = await refresh({ scope: this.scope(configuration) });
      const login = this.loginFrom(tokens, refreshToken);
      return login.grant?.subject === grant.subject ? login : undefined;
    } catch (error) {
      if (!isAppError(error, 'Unauthenticated')) throw error;
      log.info('a login has ended, since it could not be renewed', { cause: error.message });
      return undefined;
    }
  }

  async revoke({ grant }: Login): Promise<void> {
    if (!grant?.refreshToken) return;
    const configuration = await this.discover();
    if (!configuration.serverMetadata().revocation_endpoint) return;
    await oidc.tokenRevocation(configuration, grant.refreshToken, { token_type_hint: 'refresh_token' }).catch(explain);
  }

  discover(): Promise<oidc.Configuration> {
    return (this.discovery ??= this.fetchConfiguration().catch((error: unknown) => {
      this.discovery = undefined;
      throw error;
    }));
  }

  private async fetchConfiguration(): Promise<oidc.Configuration> {
    const { issuer, clientId, scopes, impersonation } = this.config;
    const options = { timeout: TIMEOUT_SECONDS, [oidc.customFetch]: fetchFor(this.config) };
    const configuration = await oidc
      .discovery(new URL(issuer), clientId, undefined, authenticationFor(this.config), options)
      .catch(explain);
    const { issuer: discovered, scopes_supported: supported } = configuration.serverMetadata();
    // Without impersonation, the API server holds each token to the one issuer that it trusts.
    if (impersonation && isSharedIssuer(discovered)) throw new SignInError('issuer');
    // Google shows its refusal on a page of its own, so Planedeck would never hear of it.
    const unlisted = scopes?.filter((scope) => supported?.includes(scope) === false).join(' ');
    if (unlisted)
      log.warn('the identity provider may refuse a scope of --oidc-scopes that it does not list', { unlisted });
    return configuration;
  }

  private scope(configuration: oidc.Configuration): string {
    return (this.config.scopes ?? defaultScopes(configuration.serverMetadata().scopes_supported)).join(' ');
  }

  private loginFrom(tokens: Tokens, refreshToken = tokens.refresh_token): Login {
    const claims = tokens.claims();
    if (!claims || !tokens.id_token) throw new SignInError('refused', 'The identity provider sent no ID token.');
    const { impersonation } = this.config;
    const expiresAt = claims.exp * 1000;
    return {
      token: tokens.id_token,
      grant: {
        subject: claims.sub,
        expiresAt,
        renewAt: expiresAt - Math.min(RENEW_EARLY_MS, (expiresAt - Date.now()) / 5),
        refreshToken,
        identity: impersonation && identityFromClaims(claims, impersonation.claims),
      },
    };
  }
}

function authenticationFor({ clientId, clientSecret, clientAuth }: OidcConfig): oidc.ClientAuth {
  if (!clientSecret) return oidc.None();
  return (server, client, body, headers) => {
    const method = clientAuth ?? defaultClientAuth(server.token_endpoint_auth_methods_supported);
    if (method === 'post') return oidc.ClientSecretPost(clientSecret)(server, client, body, headers);
    const credentials = Buffer.from(basicCredentials(method, clientId, clientSecret));
    headers.set('authorization', `Basic ${credentials.toString('base64')}`);
  };
}

function fetchFor({ issuer, ca }: OidcConfig): oidc.CustomFetch {
  const dispatcher = outboundDispatcher(issuer, { ca });
  const send = (url: string, options: object): unknown => fetch(url, { ...options, dispatcher });
  return send as oidc.CustomFetch;
}

type Cause = Error & { code?: unknown };

/** Logs what went wrong with the provider in its own words, and throws what a user may be told. */
function explain(error: unknown): never {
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
