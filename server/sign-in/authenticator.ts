import { randomBytes } from 'node:crypto';
import { AppError, messageOf } from '@/lib/errors';
import { pipelineOfUser } from '@/lib/rbac/pipelines';
import type { Identity } from '@/lib/rbac/subjects';
import { LOGIN_PREFIX } from '@/lib/sign-in/cli';
import { withPrefix } from '@/lib/sign-in/impersonation';
import { Grants } from '../access/grants';
import { Actor, Actors } from '../cluster/actor';
import type { Manager } from '../cluster/manager';
import { ReviewCache } from '../cluster/review-cache';
import { bearerIn, type RequestHeaders } from '../http/proxy';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { reviewIdentity } from '../kube/reviews';
import { runOfToken } from '../pipelines/accounts';
import type { Pipelines } from '../pipelines/pipelines';
import { sha256 } from '../process/hash';
import { log } from '../process/log';
import { requestScope } from '../process/request-scope';
import type { SignInConfig } from './config';
import { loginIn } from './cookie';
import { Logins, type Credential } from './logins';
import { Provider } from './provider';
import { SignInLimit } from './sign-in-limit';

/** How soon a token that the API server has stopped accepting stops working here. */
const RECHECK_MS = 5_000;
/** A token that is this near its end may not outlast a request. */
const LAST_MOMENT_MS = 5_000;
const TOKEN = /^[\x21-\x7e]{1,32768}$/;

const notAccepted = (): AppError =>
  new AppError('Unauthenticated', 'The API server does not accept this token. It may have expired.');

export class Authenticator {
  readonly signInLimit = new SignInLimit();
  private readonly identities = new ReviewCache<Identity | undefined>(10_000);
  private readonly linkCodes = new Set<string>();
  readonly logins: Logins;
  readonly provider: Provider | undefined;

  constructor(
    private readonly manager: Manager,
    private readonly actors: Actors,
    readonly grants: Pick<Grants, 'surrender'>,
    readonly pipelines: Pick<Pipelines, 'signIn'>,
    readonly config: SignInConfig,
  ) {
    this.logins = new Logins(manager.service);
    this.provider = config.oidc && new Provider(config.oidc);
    manager.sweep(() => this.logins.sweep());
  }

  /** The user behind a request's bearer token, or else its login cookie. `via` names the call in their activity. */
  async authenticate(headers: RequestHeaders, via = ''): Promise<Actor> {
    const authorization = headers.get('authorization');
    const token = bearerIn(authorization);
    if (authorization && !token.startsWith(LOGIN_PREFIX)) return this.actorFor({ token }, via);

    const cookie = loginIn(headers, this.config);
    const credential = cookie && (await this.credentialOf(cookie));
    if (!credential)
      throw new AppError('Unauthenticated', 'Sign in, or send a Kubernetes token as "Authorization: Bearer <token>".');
    return this.actorFor(credential, via, cookie);
  }

  async actorFor(credential: Credential, via = '', cookie?: string): Promise<Actor> {
    const { id, client } = this.clientFor(credential, cookie);
    const identity = await this.identities.get(
      id,
      (askedAt) => performance.now() - askedAt < RECHECK_MS,
      () => reviewIdentity(client).catch(ignoring(401)),
    );
    // An API server with anonymous access and no token authenticator takes any token as nobody's.
    if (!identity || identity.username === 'system:anonymous') throw notAccepted();
    Object.assign(requestScope.getStore() ?? {}, { user: identity.username });
    const run = pipelineOfUser(identity.username) && runOfToken(credential === 'self' ? '' : credential.token);
    return new Actor(this.actors, identity, client, id, via, run);
  }

  /** Ends the login on every replica, and its refresh token at the provider. */
  async signOut(cookie: string): Promise<void> {
    const credential = await this.logins.find(cookie);
    await this.logins.close(cookie);
    if (!credential || credential === 'self') return;
    await this.provider
      ?.revoke(credential)
      .catch((error: unknown) => log.warn('cannot revoke a refresh token', { cause: messageOf(error) }));
  }

  /** A code that signs in as the kubeconfig's user, once. */
  issueLinkCode(): string {
    const code = randomBytes(24).toString('base64url');
    this.linkCodes.add(sha256(code));
    return code;
  }

  redeemLinkCode(code: string): boolean {
    return this.linkCodes.delete(sha256(code));
  }

  private async credentialOf(cookie: string): Promise<Credential | undefined> {
    const { provider } = this;
    let login = await this.logins.find(cookie);
    if (login === 'self' || !login?.grant) return login;

    const { renewAt, expiresAt, refreshToken } = login.grant;
    if (provider && refreshToken && Date.now() >= renewAt) {
      const renewal = this.logins.renew(cookie, login, (due) => provider.renew(due));
      // While the token lasts, a slow or failing provider is not the user's concern.
      if (Date.now() < expiresAt - LAST_MOMENT_MS) renewal.catch(() => undefined);
      else login = await renewal;
    }
    return login?.grant && Date.now() < login.grant.expiresAt ? login : undefined;
  }

  private clientFor(credential: Credential, cookie?: string): { id: string; client: KubeClient } {
    if (credential === 'self') return { id: credential, client: this.manager.clients.self };
    const named = credential.grant?.identity;
    const prefix = this.provider?.config.impersonation?.prefix;
    if (named && prefix) {
      const identity = withPrefix(named, prefix);
      return { id: `as ${sha256(JSON.stringify(identity))}`, client: this.manager.clients.impersonating(identity) };
    }
    if (!TOKEN.test(credential.token)) throw notAccepted();
    // A migration goes on with this client for longer than an ID token lasts.
    const current = async (): Promise<string> => {
      const isDue = cookie && credential.grant && Date.now() >= credential.grant.renewAt;
      const login = isDue ? await this.credentialOf(cookie) : undefined;
      return typeof login === 'object' ? login.token : credential.token;
    };
    return { id: sha256(credential.token), client: this.manager.clients.asToken(current) };
  }
}
