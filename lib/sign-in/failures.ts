import { AppError, isAppError } from '../errors';

/** Why a sign-in can fail, each with its way on. The sign-in page and the log say the same. */
export const SIGN_IN_FAILURES = {
  expired: 'That sign-in took too long, or began in another browser. Try again.',
  limited: 'There have been too many attempts to sign in from your address. Try again in a minute.',
  refused:
    "The identity provider refused the sign-in. Try again, or ask its admin for access to Planedeck. The server's log has the reason.",
  consent:
    'The identity provider wants a consent that you may not give. Its admin has to consent for everyone, and a platform admin has to take any prompt=consent out of --oidc-auth-param.',
  scope:
    "The identity provider does not allow a scope that Planedeck asked for, such as offline_access or groups. A platform admin has to leave it out of --oidc-scopes. The server's log has the provider's message.",
  request:
    "The identity provider rejected Planedeck's request as invalid. A platform admin has to check --oidc-auth-param, and that the client may use the code flow. The server's log has the provider's message.",
  client:
    "The identity provider does not accept Planedeck's client ID and secret. A platform admin has to check --oidc-client-id and --oidc-client-secret, and if both are right, set --oidc-client-auth to post or basic-unencoded.",
  unnamed:
    'The identity provider sent no name for you. A platform admin has to set --oidc-username-claim to a claim that it does send, such as preferred_username.',
  unverified:
    'The identity provider says that your email address is not verified. Verify it there, or have a platform admin set --oidc-username-claim to another claim.',
  groups:
    'The identity provider lists too many groups for you. Its admin has to send fewer, or a platform admin has to set --oidc-groups-claim to a shorter claim.',
  cluster:
    'You signed in at the identity provider, but the cluster did not accept its token. A platform admin has to make the API server trust this issuer and client, or set --oidc-impersonate. The API server also refuses a token that lacks its username claim, or whose email address is not verified.',
  impersonation:
    'You signed in at the identity provider, but the cluster does not let Planedeck act for you. For --oidc-impersonate, a platform admin has to allow Planedeck to impersonate users and groups.',
  issuer:
    "No identity provider of that name answers at --oidc-issuer. A platform admin has to set it to exactly the issuer that the provider's tokens give. For Entra ID that holds the directory's ID, not common or organizations.",
  certificate:
    "The identity provider's certificate cannot be verified. A platform admin has to give its CA with --oidc-ca, and check that it is current and for the host in --oidc-issuer.",
  unreachable:
    'Planedeck cannot reach the identity provider. Try again, or have a platform admin check --oidc-issuer, HTTPS_PROXY and NO_PROXY.',
  clock:
    "The identity provider's token has expired or is not valid yet. A platform admin has to check the clocks of the provider and of Planedeck.",
  unavailable: "The identity provider or the cluster gave no usable answer. Try again. The server's log has the cause.",
};

export type SignInFailure = keyof typeof SIGN_IN_FAILURES;

/** These end a login that is being renewed. Any other, such as `client` while a secret is being changed, may pass. */
const FINAL: SignInFailure[] = ['refused', 'consent', 'scope', 'request', 'unnamed', 'unverified', 'groups'];

export class SignInError extends AppError {
  constructor(
    readonly failure: SignInFailure,
    message = SIGN_IN_FAILURES[failure],
  ) {
    super(FINAL.includes(failure) ? 'Unauthenticated' : 'Unavailable', message);
  }
}

export function failureOf(error: unknown): SignInFailure {
  if (isAppError(error, 'TooManyRequests')) return 'limited';
  return (isAppError(error) && (error as Partial<SignInError>).failure) || 'unavailable';
}

const ERRORS: Partial<Record<SignInFailure, string[]>> = {
  refused: ['access_denied', 'account_selection_required', 'interaction_required', 'invalid_grant', 'login_required'],
  consent: ['consent_required'],
  scope: ['invalid_scope'],
  client: ['invalid_client', 'unauthorized_client'],
  request: ['invalid_request', 'unsupported_response_type'],
  unavailable: ['server_error', 'temporarily_unavailable'],
};

/** What an OAuth error means. Some providers tell the cause only in its description. */
export function failureOfAnswer(error: string, description = ''): SignInFailure | undefined {
  // Entra ID's codes for a consent that is missing, or that only an admin may give.
  if (/\bAADSTS(65001|90094|90095)\b/.test(description)) return 'consent';
  // Keycloak's, for a user who may have no offline token.
  if (error === 'not_allowed') return /offline/i.test(description) ? 'scope' : 'refused';
  const failure = (Object.keys(ERRORS) as SignInFailure[]).find((each) => ERRORS[each]?.includes(error));
  return failure === 'request' && /client[_ ]secret/i.test(description) ? 'client' : failure;
}
