import type { NamingProfile } from '@/lib/names/operator';
import type { ClaimNames } from '@/lib/sign-in/impersonation';
import type { ClientAuthMethod } from '@/lib/sign-in/requests';
import type { InheritanceOptions } from '@/lib/tenants/forest';

export interface SignInUser {
  name: string;
  description: string;
  token: string;
}

export interface OidcConfig {
  issuer: string;
  clientId: string;
  clientSecret?: string;
  /** Without it, Basic where the provider offers that. */
  clientAuth?: ClientAuthMethod;
  /** Without them, the usual ones that suit the provider. */
  scopes?: string[];
  /** Added to the authorization request. */
  authParams?: Record<string, string>;
  ca?: string;
  /** Without it, the ID token goes to the API server. */
  impersonation?: { prefix: string; claims: ClaimNames };
}

export interface WebhookConfig {
  port: number;
  certFile: string;
  keyFile: string;
  clientCa?: string;
}

/** Validated once, by the CLI. */
export interface Config extends InheritanceOptions {
  host: string;
  port: number;
  /** Origins under which browsers reach Planedeck, beyond localhost and IP addresses. */
  publicUrls: string[];
  trustedProxies: number;
  readOnly: boolean;
  oidc?: OidcConfig;
  webhook?: WebhookConfig;
  metricsPort?: number;
  logRequests?: boolean;
  naming?: NamingProfile;
  namespacePrefix?: string;
  sharedApiUrl?: string;
  externalApiUrl?: string;
  /** Further origins that live checks and the explorer may connect to. */
  allowOrigin?: string[];
  /** PEM certificates that they trust, beside the system's. */
  tenantCa?: string;
  /** API groups whose CRDs the platform installs in every control plane. */
  systemGroup?: string[];
  /** Offered on the sign-in page to anyone who can reach it. Only the sandbox sets this. */
  signInUsers: SignInUser[];
}
