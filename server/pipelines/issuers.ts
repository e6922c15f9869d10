import { createRemoteJWKSet, customFetch, decodeJwt, errors, jwtVerify, type JWTVerifyGetKey } from 'jose';
import { fetch as fetchWith } from 'undici';
import { z } from 'zod';
import { AppError, messageOf, orUndefined } from '@/lib/errors';
import type { JobClaims } from '@/lib/pipelines/rule';
import type { ClusterConfig } from '../cluster/config';
import { log } from '../process/log';
import { outboundDispatcher } from '../process/outbound-dispatcher';

/** No shared secrets: with one of those, whoever can check a token can also make one. */
const ALGORITHMS = ['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512', 'ES256', 'ES384', 'ES512', 'EdDSA'];
const CLOCK_SKEW_SECONDS = 30;
const TIMEOUT_MS = 10_000;

const discoverySchema = z.object({ issuer: z.string(), jwks_uri: z.url() });

export const NO_ISSUERS =
  'This Planedeck allows no pipelines. A platform admin can name a CI system with --pipeline-issuer (pipelines.issuers in the Helm chart).';

const refusal = (message: string): AppError => new AppError('Unauthenticated', message, { field: 'idToken' });

/** Checks the tokens of CI jobs. It knows no tenant, so its refusals can be exact. */
export class Issuers {
  readonly allowed: string[];
  /** From the configuration alone. A request's Host header is whatever its sender likes. */
  readonly audiences: string[];
  private readonly furtherOrigins: string[];
  private readonly keys = new Map<string, Promise<JWTVerifyGetKey>>();

  constructor({ pipelineIssuer = [], publicUrls = [], listeningAt, allowOrigin = [] }: ClusterConfig) {
    this.allowed = pipelineIssuer;
    this.audiences = publicUrls.length === 0 && listeningAt ? [listeningAt] : publicUrls;
    this.furtherOrigins = allowOrigin;
  }

  async verify(token: string): Promise<JobClaims> {
    if (this.allowed.length === 0) throw refusal(NO_ISSUERS);
    const unverified = orUndefined(() => decodeJwt(token));
    if (!unverified)
      throw refusal("The job's token is not a JSON Web Token. Send the OIDC token as the CI system gave it.");
    const issuer = this.allowed.find((each) => each === unverified.iss);
    if (!issuer)
      throw refusal(
        `The job's token is from an issuer that this Planedeck does not allow. It allows ${this.allowed.join(', ')}. A platform admin can add one with --pipeline-issuer.`,
      );

    const keyFor: JWTVerifyGetKey = async (...input) => {
      try {
        return await (
          await this.keysOf(issuer)
        )(...input);
      } catch (error) {
        if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys) throw error;
        this.keys.delete(issuer);
        log.warn("cannot read the keys of a pipeline's issuer", {
          issuer,
          cause: messageOf((error as Error).cause ?? error),
        });
        const message = `Planedeck cannot read the keys of ${issuer}. Try again. A platform admin can find the cause in its log.`;
        throw new AppError('Unavailable', message);
      }
    };
    const checks = {
      issuer,
      audience: this.audiences.flatMap((url) => [url, `${url}/`]),
      algorithms: ALGORITHMS,
      requiredClaims: ['exp'],
      clockTolerance: CLOCK_SKEW_SECONDS,
    };
    const verified = await jwtVerify(token, keyFor, checks).catch((error: unknown) => {
      throw error instanceof AppError ? error : refusal(this.explain(error));
    });
    return verified.payload;
  }

  private explain(error: unknown): string {
    if (error instanceof errors.JWTExpired) return "The job's token has expired. Get a new one, or run the job again.";
    const claim = error instanceof errors.JWTClaimValidationFailed && error.claim;
    if (claim === 'aud')
      return `The job's token is for another audience. Ask for one whose audience is ${this.audiences.join(' or ')}.`;
    if (claim)
      return `The claim ${claim} of the job's token is missing or is not valid at this time. Check the clocks of the issuer and of Planedeck.`;
    return "The job's token is not signed with a public key of its issuer. If the issuer has just changed its keys, try again in a minute.";
  }

  private keysOf(issuer: string): Promise<JWTVerifyGetKey> {
    const keys = this.keys.get(issuer) ?? this.discover(issuer);
    this.keys.set(issuer, keys);
    return keys;
  }

  private async discover(issuer: string): Promise<JWTVerifyGetKey> {
    const dispatcher = outboundDispatcher(issuer);
    const fetch = (url: string, options: object): Promise<Response> =>
      fetchWith(url, { ...options, dispatcher }) as unknown as Promise<Response>;
    const url = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
    const response = await fetch(url, { redirect: 'error', signal: AbortSignal.timeout(TIMEOUT_MS) });
    const text = await response.text();
    const found = orUndefined(() => discoverySchema.parse(JSON.parse(text)));
    if (!found) throw new Error(`${url} answered ${response.status} without an issuer and a jwks_uri`);
    if (found.issuer !== issuer) throw new Error(`it calls itself ${found.issuer}`);
    const keys = new URL(found.jwks_uri);
    if (![new URL(issuer).origin, ...this.furtherOrigins].includes(keys.origin))
      throw new Error(`its keys are at ${keys.origin}, which needs --allow-origin`);
    return createRemoteJWKSet(keys, { timeoutDuration: TIMEOUT_MS, [customFetch]: fetch });
  }
}
