import { rootCertificates } from 'node:tls';
import * as oidc from 'openid-client';
import { Agent, fetch } from 'undici';
import { AppError, isAppError, messageOf } from '@/lib/errors';
import { identityFromClaims } from '@/lib/rbac/impersonation';
import type { OidcConfig } from '../config';
import { log } from '../log';
import type { Login } from './login-record';

const TIMEOUT_SECONDS = 15;
/** A token is renewed this long before it expires, or for a brief one when a fifth of its life is left. */
const RENEW_EARLY_MS = 60_000;
const USER_ERRORS = ['invalid_grant', 'invalid_request', 'access_denied'];

/** What ties a callback to the browser that began the sign-in. */
export interface Challenge {
  state: string;
  nonce: string;
  verifier: string;
}

export function newChallenge(): Challenge {
  return { state: oidc.randomState(), nonce: oidc.randomNonce(), verifier: oidc.randomPKCECodeVerifier() };
}

/** The OpenID Connect provider. It is discovered at first need, so that its outage cannot keep Planedeck from starting. */
export class Provider {
  private discovery: Promise<oidc.Configuration> | undefined;

  constructor(readonly config: OidcConfig) {}

  async authorizationUrl(redirectUri: string, { state, nonce, verifier }: Challenge): Promise<URL> {
    const { scopes } = this.config;
    return oidc.buildAuthorizationUrl(await this.discover(), {
      redirect_uri: redirectUri,
      scope: scopes.join(' '),
      state,
      nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
      // Without it, a provider that follows the specification issues no refresh token.
      ...(scopes.includes('offline_access') && { prompt: 'consent' }),
    });
  }

  async redeem(callback: URL, { state, nonce, verifier }: Challenge): Promise<Login> {
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
    return this.loginFrom(await oidc.authorizationCodeGrant(await this.discover(), callback, checks).catch(explain));
  }

  /** Undefined if the provider has ended the login. An outage is thrown, since the login may outlast it. */
  async renew({ grant }: Login): Promise<Login | undefined> {
    if (!grant?.refreshToken) return undefined;
    try {
      const tokens = await oidc.refreshTokenGrant(await this.discover(), grant.refreshToken).catch(explain);
      const login = this.loginFrom({ refresh_token: grant.refreshToken, ...tokens, claims: () => tokens.claims() });
      return login.grant?.subject === grant.subject ? login : undefined;
    } catch (error) {
      if (isAppError(error, 'Unauthenticated')) return undefined;
      throw error;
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
      throw unreachable(error);
    }));
  }

  private fetchConfiguration(): Promise<oidc.Configuration> {
    const { issuer, clientId, clientSecret, ca } = this.config;
    const dispatcher = new Agent({ connect: ca ? { ca: [...rootCertificates, ca] } : {} });
    const send = (url: string, options: object): unknown => fetch(url, { ...options, dispatcher });
    return oidc.discovery(new URL(issuer), clientId, undefined, authenticationWith(clientSecret), {
      timeout: TIMEOUT_SECONDS,
      [oidc.customFetch]: send as oidc.CustomFetch,
    });
  }

  private loginFrom(tokens: { id_token?: string; refresh_token?: string; claims(): oidc.IDToken | undefined }): Login {
    const claims = tokens.claims();
    if (!claims || !tokens.id_token) throw new AppError('Unauthenticated', 'The identity provider sent no ID token.');
    const { impersonation } = this.config;
    const expiresAt = claims.exp * 1000;
    return {
      token: tokens.id_token,
      grant: {
        subject: claims.sub,
        expiresAt,
        renewAt: expiresAt - Math.min(RENEW_EARLY_MS, (expiresAt - Date.now()) / 5),
        refreshToken: tokens.refresh_token,
        identity: impersonation && identityFromClaims(claims, impersonation.claims),
      },
    };
  }
}

/** Basic is the specification's default, and the one method that every provider with secrets must take. */
function authenticationWith(secret: string | undefined): oidc.ClientAuth {
  if (!secret) return oidc.None();
  return (server, ...request) => {
    const offered = server.token_endpoint_auth_methods_supported ?? ['client_secret_basic'];
    const method = offered.includes('client_secret_basic') ? oidc.ClientSecretBasic : oidc.ClientSecretPost;
    return method(secret)(server, ...request);
  };
}

function explain(error: unknown): never {
  // Any other error, such as `invalid_client` while a secret is being changed, says nothing about this user.
  const isAnswer = error instanceof oidc.ResponseBodyError && USER_ERRORS.includes(error.error);
  if (!isAnswer && !(error instanceof oidc.AuthorizationResponseError)) throw unreachable(error);
  log.warn('the identity provider refused a request', { error: error.error, description: error.error_description });
  throw new AppError('Unauthenticated', 'The identity provider refused the sign-in.');
}

function unreachable(error: unknown): AppError {
  const cause = error instanceof Error && error.cause instanceof Error ? `: ${error.cause.message}` : '';
  const code = error instanceof oidc.ResponseBodyError ? error.error : undefined;
  log.warn('the identity provider failed', { cause: messageOf(error) + cause, error: code });
  return new AppError('Unavailable', "The identity provider gave no usable answer. The server's log has the cause.");
}
