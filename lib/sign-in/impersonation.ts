import { SignInError, type SignInFailure } from './failures';
import type { Identity } from '../rbac/subjects';

const RESERVED = 'system:';
const MAX_GROUPS = 1_000;

export interface ClaimNames {
  username: string;
  groups: string;
}

/** Why a prefix could let a provider's name pass for one of Kubernetes' own. */
export function prefixFault(prefix: string): string | undefined {
  if (!/^[\x21-\x7e]+$/.test(prefix)) return 'must be printable ASCII, and not empty';
  return RESERVED.startsWith(prefix) || prefix.startsWith(RESERVED) ? `could begin a "${RESERVED}" name` : undefined;
}

/** A header drops the space around its value and cannot hold a control character, so such a name would become another. */
const isName = (value: unknown): value is string =>
  typeof value === 'string' && value !== '' && value === value.trim() && !/[\p{Cc}\p{Cs}]/u.test(value);

/** The user and groups that an ID token's claims name, as the API server's own OIDC authenticator would read them. */
export function identityFromClaims(claims: Record<string, unknown>, names: ClaimNames): Identity {
  const refuse = (failure: SignInFailure, reason: string): SignInError =>
    new SignInError(failure, `The ID token ${reason}.`);
  const username = claims[names.username];
  if (!isName(username)) throw refuse('unnamed', `has no usable "${names.username}" claim`);
  if (names.username === 'email' && (claims.email_verified ?? true) !== true)
    throw refuse('unverified', 'says that the email address is not verified');
  const groups = [claims[names.groups] ?? []].flat().filter(isName);
  if (groups.length > MAX_GROUPS) throw refuse('groups', `lists over ${MAX_GROUPS} groups`);
  return { username, groups };
}

export function withPrefix({ username, groups }: Identity, prefix: string): Identity {
  const fault = prefixFault(prefix);
  if (fault) throw new Error(`The impersonation prefix ${fault}.`);
  return { username: prefix + username, groups: groups.map((group) => prefix + group) };
}
