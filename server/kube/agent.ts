import { once } from 'node:events';
import { request as requestPlainly, type IncomingMessage } from 'node:http';
import { Agent, request as requestSecurely, type AgentOptions, type RequestOptions } from 'node:https';
import { isIP, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import type { Duplex } from 'node:stream';
import { checkServerIdentity, connect, createSecureContext, type ConnectionOptions } from 'node:tls';
import type { Cluster } from '@kubernetes/client-node';
import { SocksClient, type SocksRemoteHost as Destination } from 'socks';
import { hostOf } from '@/lib/endpoints/urls';
import { messageOf } from '@/lib/errors';

/** How to reach a server, and what to believe and show in the handshake. Certificates and the key are PEM. */
type Route = Pick<Partial<Cluster>, 'skipTLSVerify' | 'tlsServerName' | 'proxyUrl'> &
  Partial<Record<'ca' | 'cert' | 'key', string>>;

const TUNNEL_TIMEOUT_MS = 30_000;

/** Watches take about 40. A request past this waits for a connection, within its own deadline. */
const POOL = { keepAlive: true, maxSockets: 160 };

/** A pool of connections that are kept alive. */
export function agentFor({ ca, cert, key, skipTLSVerify, tlsServerName, proxyUrl }: Route): Agent {
  if (ca !== undefined && !ca.includes('-----BEGIN CERTIFICATE-----'))
    throw new Error('The certificate authority holds no certificate in PEM form.');
  const tls: ConnectionOptions = {
    secureContext: contextOf({ ca, cert, key }),
    ...(skipTLSVerify && { rejectUnauthorized: false }),
    ...(tlsServerName && {
      servername: isIP(tlsServerName) ? '' : tlsServerName,
      checkServerIdentity: (_, certificate) => checkServerIdentity(tlsServerName, certificate),
    }),
  };
  return proxyUrl ? new TunnelAgent(new URL(proxyUrl), tls) : new Agent({ ...tls, ...POOL });
}

function contextOf({ ca, cert, key }: Route): ConnectionOptions['secureContext'] {
  try {
    // Go trusts every certificate that it is given. OpenSSL by default trusts only the self-signed ones.
    return createSecureContext({ ca, cert, key, allowPartialTrustChain: ca !== undefined });
  } catch (error) {
    throw new Error(`The client certificate and its key are not a pair in PEM form (${messageOf(error)}).`);
  }
}

/** Speaks TLS to the server from end to end, so that the proxy sees no credential. */
class TunnelAgent extends Agent {
  constructor(
    private readonly proxy: URL,
    private readonly tls: ConnectionOptions,
  ) {
    super({ ...(tls as AgentOptions), ...POOL });
  }

  override createConnection(options: RequestOptions, done: (error: Error | null, stream: Duplex) => void): undefined {
    const destination = { host: options.host ?? '', port: Number(options.port) };
    const opening = this.proxy.protocol.startsWith('socks5')
      ? bySocks(this.proxy, destination)
      : byConnect(this.proxy, destination, this.tls);
    opening.then(
      (socket) => done(null, connect({ ...(options as ConnectionOptions), socket })),
      // Node takes an error alone, though its types ask for a stream too.
      (error: unknown) => done(new Error(`the proxy ${this.proxy.host} failed: ${messageOf(error)}`), undefined!),
    );
  }
}

async function bySocks(proxy: URL, destination: Destination): Promise<Socket> {
  const [userId, password] = loginOf(proxy);
  const { socket } = await SocksClient.createConnection({
    command: 'connect',
    destination,
    timeout: TUNNEL_TIMEOUT_MS,
    proxy: { type: 5, host: hostOf(proxy), port: Number(proxy.port) || 1080, userId, password },
  });
  return socket;
}

/** As in kubectl, an https proxy is held to the server's own TLS settings. */
async function byConnect(proxy: URL, { host, port }: Destination, tls: ConnectionOptions): Promise<Socket> {
  const authority = `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
  const login = proxy.username && basicAuthorization(...loginOf(proxy));
  const outgoing = (proxy.protocol === 'https:' ? requestSecurely : requestPlainly)({
    // Node would take the name from the Host header, which is the destination's.
    servername: isIP(hostOf(proxy)) ? '' : proxy.hostname,
    ...(tls as RequestOptions),
    host: hostOf(proxy),
    port: proxy.port || undefined,
    method: 'CONNECT',
    path: authority,
    headers: { Host: authority, ...(login && { 'Proxy-Authorization': login }) },
    agent: false,
  });
  const timer = setTimeout(() => outgoing.destroy(new Error('no answer')), TUNNEL_TIMEOUT_MS);
  const answer = once(outgoing.end(), 'connect').finally(() => clearTimeout(timer));
  const [{ statusCode }, socket] = (await answer) as [IncomingMessage, Socket];
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`it answered ${statusCode}`);
}

export function loginOf({ username, password }: URL): [username: string, password: string] {
  return [unescape(username), unescape(password)];
}

export function basicAuthorization(username: string, password = ''): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}
