import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { listen } from '@/server/http/listen';

/** The claims that GitHub gives a job for a pull request. */
export const JOB = {
  sub: 'repo:acme/shop:pull_request',
  repository: 'acme/shop',
  repository_id: '123456',
  repository_owner_id: '77',
  ref: 'refs/pull/101/merge',
  event_name: 'pull_request',
  run_id: '9001',
  run_attempt: '1',
};

/** An OIDC issuer on loopback, with the endpoint at which a GitHub job asks for its token. */
export async function startCiIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('RS256');
  const keys = [{ ...(await exportJWK(publicKey)), kid: 'first', use: 'sig' }];
  const jobs = new Map<string, object>();
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', issuer.url);
    const job = jobs.get(request.headers.authorization ?? '');
    const answer = {
      '/.well-known/openid-configuration': { issuer: issuer.url, jwks_uri: issuer.keysAt ?? `${issuer.url}/keys` },
      '/keys': { keys },
      '/token': job &&
        searchParams.has('api-version') && { value: await issuer.sign(searchParams.get('audience') ?? '', job) },
    }[pathname];
    issuer.requests++;
    response.writeHead(answer ? 200 : 403, { 'Content-Type': 'application/json' }).end(JSON.stringify(answer || {}));
  });
  const issuer = {
    url: `http://127.0.0.1:${await listen(server, '127.0.0.1', 0)}`,
    /** Set it to have discovery name another place for the keys. */
    keysAt: undefined as string | undefined,
    requests: 0,
    sign(aud: string, claims = {}, { key = privateKey, alg = 'RS256' } = {}) {
      const now = Math.floor(Date.now() / 1000);
      const payload = { iss: issuer.url, aud, jti: randomUUID(), iat: now, exp: now + 300, ...JOB, ...claims };
      return new SignJWT(payload).setProtectedHeader({ alg, kid: 'first' }).sign(key);
    },
    /** The variables of a GitHub job that has `id-token: write`. */
    jobVariables(claims = {}) {
      const token = randomUUID();
      jobs.set(`Bearer ${token}`, claims);
      return {
        GITHUB_ACTIONS: 'true',
        ACTIONS_ID_TOKEN_REQUEST_URL: `${issuer.url}/token?api-version=2.0`,
        ACTIONS_ID_TOKEN_REQUEST_TOKEN: token,
      };
    },
    stop: () => server.close().closeAllConnections(),
  };
  return issuer;
}
