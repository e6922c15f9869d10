import { createHash, randomBytes } from 'node:crypto';
import { AppError } from '@/lib/errors';
import type { Identity } from '@/lib/rbac/subjects';
import type { ManagementCluster } from '../kube/cluster';
import { ignoring } from '../kube/errors';
import { Answers } from './answers';
import { Caller } from './caller';
import { readLoginCookie } from './cookie';
import type { Credential, Logins } from './logins';
import type { RbacWatch } from './rbac-watch';
import { reviewIdentity } from './reviews';

/** How soon a token that the API server has stopped accepting stops working here. */
const RECHECK_MS = 5_000;
const TOKEN = /^[\x21-\x7e]{1,32768}$/;

const digest = (text: string): string => createHash('sha256').update(text).digest('base64url');

export class Authenticator {
  private readonly identities = new Answers<Identity | undefined>(10_000);
  private readonly access = new Answers<boolean>(200_000);
  private readonly linkCodes = new Set<string>();

  constructor(
    private readonly cluster: ManagementCluster,
    readonly logins: Logins,
    private readonly rbac: RbacWatch,
  ) {}

  /** The user behind a request's bearer token, or else its login cookie. */
  async authenticate(headers: Pick<Headers, 'get'>): Promise<Caller> {
    const authorization = headers.get('authorization');
    if (authorization) return this.callerFor({ token: /^Bearer +(.*)$/i.exec(authorization)?.[1] ?? '' });
    const cookie = readLoginCookie(headers);
    const credential = cookie && (await this.logins.find(cookie));
    if (!credential)
      throw new AppError('Unauthenticated', 'Sign in, or send a Kubernetes token as "Authorization: Bearer <token>".');
    return this.callerFor(credential);
  }

  async callerFor(credential: Credential): Promise<Caller> {
    const refusal = (): AppError =>
      new AppError('Unauthenticated', 'The API server does not accept this token. It may have expired.');
    if (credential !== 'self' && !TOKEN.test(credential.token)) throw refusal();
    const id = credential === 'self' ? credential : digest(credential.token);
    const client = credential === 'self' ? this.cluster.self : this.cluster.asToken(credential.token);
    const identity = await this.identities.get(
      id,
      (askedAt) => performance.now() - askedAt < RECHECK_MS,
      () => reviewIdentity(client).catch(ignoring(401)),
    );
    // An API server with anonymous access and no token authenticator takes any token as nobody's.
    if (!identity || identity.username === 'system:anonymous') throw refusal();
    return new Caller(identity, client, id, this.access, this.rbac);
  }

  /** A code that signs in as the kubeconfig's user, once. */
  issueLinkCode(): string {
    const code = randomBytes(24).toString('base64url');
    this.linkCodes.add(digest(code));
    return code;
  }

  redeemLinkCode(code: string): boolean {
    return this.linkCodes.delete(digest(code));
  }
}
