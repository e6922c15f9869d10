import { parse, serialize } from 'cookie';
import { LOGIN_LIFETIME_MS } from './logins';

type RequestHeaders = Pick<Headers, 'get'>;

/** Browsers share cookies between the ports of a host, so the port is in the name. */
function cookieName(headers: RequestHeaders): string {
  const port = /:(\d+)$/.exec(headers.get('host') ?? '')?.[1];
  return port ? `planedeck_login_${port}` : 'planedeck_login';
}

export function readLoginCookie(headers: RequestHeaders): string | undefined {
  return parse(headers.get('cookie') ?? '')[cookieName(headers)];
}

/** A Set-Cookie value. Without a login it removes the cookie. */
export function loginCookie(headers: RequestHeaders, login?: string): string {
  return serialize(cookieName(headers), login ?? '', {
    httpOnly: true,
    sameSite: 'lax',
    secure: headers.get('origin')?.startsWith('https:'),
    path: '/',
    maxAge: login ? LOGIN_LIFETIME_MS / 1000 : 0,
  });
}
