import { InvalidArgumentError, type Command } from 'commander';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import { AppError } from '@/lib/errors';
import { prefixFault } from '@/lib/rbac/impersonation';
import type { OidcConfig } from '../config';
import { certificatesFlag } from './certificates';
import { flag } from './options';

export interface OidcOptions {
  oidcIssuer?: string;
  oidcClientId?: string;
  oidcClientSecret?: string;
  oidcScopes: string;
  oidcCa?: string;
  oidcImpersonate?: boolean;
  oidcPrefix: string;
  oidcUsernameClaim: string;
  oidcGroupsClaim: string;
}

export function withOidcFlags(command: Command): Command {
  return command
    .addOption(flag('--oidc-issuer <url>', 'turn on single sign-on with this provider').argParser(parseIssuer))
    .addOption(flag('--oidc-client-id <id>', "Planedeck's client at the provider"))
    .addOption(
      flag('--oidc-client-secret <secret>', 'its secret, best given as the variable; none for a public client'),
    )
    .addOption(flag('--oidc-scopes <list>', 'the scopes to ask for').default('openid email profile offline_access'))
    .addOption(certificatesFlag('--oidc-ca <file>', "the CA of the provider's certificate, as PEM"))
    .addOption(flag('--oidc-impersonate', 'impersonate users, for an API server that does not trust the provider'))
    .addOption(flag('--oidc-prefix <text>', 'put before impersonated names').argParser(parsePrefix).default('oidc:'))
    .addOption(flag('--oidc-username-claim <name>', 'the claim that names the user to impersonate').default('email'))
    .addOption(flag('--oidc-groups-claim <name>', 'the claim that lists their groups').default('groups'));
}

export function oidcConfig(options: OidcOptions): OidcConfig | undefined {
  const { oidcIssuer: issuer, oidcClientId: clientId, oidcImpersonate } = options;
  if (!issuer && !clientId && !oidcImpersonate) return undefined;
  if (!issuer || !clientId)
    throw new AppError('Invalid', 'Single sign-on needs both --oidc-issuer and --oidc-client-id.');
  const claims = { username: options.oidcUsernameClaim, groups: options.oidcGroupsClaim };
  return {
    issuer,
    clientId,
    // A secret that was saved from a file often ends in a line break.
    clientSecret: options.oidcClientSecret?.trim(),
    scopes: [...new Set(['openid', ...options.oidcScopes.split(/[\s,]+/).filter(Boolean)])],
    ca: options.oidcCa,
    impersonation: oidcImpersonate ? { prefix: options.oidcPrefix, claims } : undefined,
  };
}

function parseIssuer(value: string): string {
  const url = parseHttpUrl(value);
  if (url?.protocol === 'https:' && !url.search && !url.hash && !url.pathname.includes('/.well-known/')) return value;
  throw new InvalidArgumentError("It must be an https URL, as the provider's tokens give it in their iss claim.");
}

function parsePrefix(value: string): string {
  const fault = prefixFault(value);
  if (fault) throw new InvalidArgumentError(`It ${fault}.`);
  return value;
}
