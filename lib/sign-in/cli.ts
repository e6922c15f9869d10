/** Begins a login's value where it is sent as a bearer token, as the CLI does. */
export const LOGIN_PREFIX = 'pdl_';
