import { rootCertificates } from 'node:tls';
import { Agent, Pool, ProxyAgent, type Dispatcher } from 'undici';
import { proxyFor } from './outbound-proxy';
import type { Environment } from './programs';

interface Options {
  /** An authority to trust beside Node's own. */
  ca?: string;
  /** The name in the server's certificate, where that is not its host's. */
  servername?: string;
  env?: Environment;
}

/**
 * Makes undici's `fetch` follow HTTPS_PROXY and NO_PROXY. The proxy is chosen for each origin, since a redirect or a
 * discovered endpoint can be on another host than `firstUrl`. Pass that URL as its user wrote it, for `proxyFor`.
 */
export function outboundDispatcher(firstUrl: string, { ca, servername, env }: Options = {}): Dispatcher {
  const tls = ca ? { ca: [...rootCertificates, ca] } : {};
  return new Agent({
    factory(origin) {
      const proxy = proxyFor(new URL(origin).origin === new URL(firstUrl).origin ? firstUrl : String(origin), env);
      if (!proxy) return new Pool(origin, { connect: { ...tls, servername } });
      // The value is left out of the message, because it can hold a password.
      if (!/^https?:/i.test(proxy) || !URL.canParse(proxy))
        throw new Error('HTTPS_PROXY is not an http or https URL. Correct it, or name the host in NO_PROXY');
      // Many proxies open tunnels only to port 443, so plain http is forwarded, as Go has it.
      return new ProxyAgent({ uri: proxy, requestTls: { ...tls, servername }, proxyTls: tls, proxyTunnel: false });
    },
  });
}
