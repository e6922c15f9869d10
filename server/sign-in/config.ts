import type { ClaimNames } from '@/lib/sign-in/impersonation';
import type { ClientAuthMethod } from '@/lib/sign-in/requests';
import type { ClusterConfig } from '../cluster/config';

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

export interface SignInConfig extends Pick<ClusterConfig, 'name' | 'colour' | 'link'> {
  /** Origins under which browsers reach Planedeck, beyond localhost and IP addresses. */
  publicUrls: string[];
  oidc?: OidcConfig;
  /** Offered on the sign-in page to anyone who can reach it. Only the sandbox sets this. */
  signInUsers: SignInUser[];
}
