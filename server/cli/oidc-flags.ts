import { InvalidArgumentError, type Option } from 'commander';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import { AppError } from '@/lib/errors';
import { prefixFault } from '@/lib/sign-in/impersonation';
import { CLIENT_AUTH_METHODS, RESERVED_AUTH_PARAMS, type ClientAuthMethod } from '@/lib/sign-in/requests';
import type { OidcConfig } from '../sign-in/config';
import { certificatesFlag, flag } from './options';

export interface OidcOptions {
  oidcIssuer?: string;
  oidcClientId?: string;
  oidcClientSecret?: string;
  oidcClientAuth?: ClientAuthMethod;
  oidcScopes?: string;
  oidcAuthParam?: Record<string, string>;
  oidcCa?: string;
  oidcImpersonate?: boolean;
  oidcPrefix: string;
  oidcUsernameClaim: string;
  oidcGroupsClaim: string;
}

export function oidcFlags(): Option[] {
  const clientAuth = 'how to send the secret (default: basic where the provider offers it, else post)';
  const scopes = 'the scopes to ask for (default: openid email profile, and offline_access where it is offered)';
  const authParam = 'a parameter to add to the sign-in request, such as access_type=offline; repeatable';
  return [
    flag('--oidc-issuer <url>', 'turn on single sign-on with this provider').argParser(parseIssuer),
    flag('--oidc-client-id <id>', "Planedeck's client at the provider"),
    flag(
      '--oidc-client-secret <secret>',
      `the client's secret, best set through its environment variable; omit it for a public client`,
    ),
    flag('--oidc-client-auth <method>', clientAuth).choices(CLIENT_AUTH_METHODS),
    flag('--oidc-scopes <list>', scopes),
    flag('--oidc-auth-param <name=value>', authParam).argParser(collectAuthParams),
    certificatesFlag('--oidc-ca <file>', "the CA of the provider's certificate, as PEM"),
    flag('--oidc-impersonate', 'impersonate users, for an API server that does not trust the provider'),
    flag('--oidc-prefix <text>', 'the prefix for the names of impersonated users and groups')
      .argParser(parsePrefix)
      .default('oidc:'),
    flag('--oidc-username-claim <name>', 'the claim that names the user to impersonate').default('email'),
    flag('--oidc-groups-claim <name>', 'the claim that lists their groups').default('groups'),
  ];
}

export function oidcConfig(options: OidcOptions): OidcConfig | undefined {
  const { oidcIssuer: issuer, oidcClientId: clientId, oidcImpersonate } = options;
  if (!issuer && !clientId && !oidcImpersonate) return undefined;
  if (!issuer || !clientId)
    throw new AppError('Invalid', 'Single sign-on needs both --oidc-issuer and --oidc-client-id.');
  const claims = { username: options.oidcUsernameClaim, groups: options.oidcGroupsClaim };
  // A secret that was saved from a file often ends in a line break.
  const clientSecret = options.oidcClientSecret?.trim();
  if (options.oidcClientAuth && !clientSecret)
    throw new AppError('Invalid', '--oidc-client-auth says how to send a secret, so it needs --oidc-client-secret.');
  const scopes = options.oidcScopes?.split(/[\s,]+/).filter(Boolean);
  return {
    issuer,
    clientId,
    clientSecret,
    clientAuth: options.oidcClientAuth,
    scopes: scopes && [...new Set(['openid', ...scopes])],
    authParams: options.oidcAuthParam,
    ca: options.oidcCa,
    impersonation: oidcImpersonate ? { prefix: options.oidcPrefix, claims } : undefined,
  };
}

function parseIssuer(value: string): string {
  const url = parseHttpUrl(value);
  if (url?.protocol === 'https:' && !url.search && !url.hash && !url.pathname.includes('/.well-known/')) return value;
  throw new InvalidArgumentError("It must be an https URL, as the provider's tokens give it in their iss claim.");
}

/** A comma separates parameters only where a name follows it, so that a value can hold one. */
function collectAuthParams(list: string, previous?: Record<string, string>): Record<string, string> {
  const params = new Map(Object.entries(previous ?? {}));
  for (const param of list.split(/,(?=\s*[\w.-]+=)/)) {
    const [, name, value] = /^([\w.-]+)=(.+)$/.exec(param.trim()) ?? [];
    if (!name || !value || /&[\w.-]+=/.test(value))
      throw new InvalidArgumentError('It must be NAME=VALUE, or several such as access_type=offline,prompt=consent.');
    if (name === 'scope') throw new InvalidArgumentError('Give the scopes with --oidc-scopes.');
    if (RESERVED_AUTH_PARAMS.includes(name))
      throw new InvalidArgumentError(`Leave out ${name}, since Planedeck's own sign-in depends on it.`);
    if (params.has(name)) throw new InvalidArgumentError(`Give ${name} only once.`);
    params.set(name, value);
  }
  return Object.fromEntries(params);
}

function parsePrefix(value: string): string {
  const fault = prefixFault(value);
  if (fault) throw new InvalidArgumentError(`It ${fault}.`);
  return value;
}
