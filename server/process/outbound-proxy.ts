import { isIP } from 'node:net';
import { domainToASCII } from 'node:url';
import ipaddr from 'ipaddr.js';
import { hostOf } from '@/lib/endpoints/urls';
import type { Environment } from './programs';

/**
 * The proxy that kubectl, or any Go program, would take to `url`: a URL with a scheme, or nothing to go direct.
 * Pass the URL as its user wrote it. Go exempts only "localhost" in lower case, and parsing loses the difference.
 */
export function proxyFor(url: string, env: Environment = process.env): string | undefined {
  const { protocol, port } = new URL(url);
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const secure = protocol === 'https:';
  const proxy = variable(secure ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  if (!proxy) return undefined;

  const host = hostOf(new URL(url));
  const loopback = isIP(host)
    ? ipaddr.process(host).range() === 'loopback'
    : host === 'localhost' && /^\w+:\/\/([^/]*@)?localhost/.test(url);
  const exempt = variable('NO_PROXY')
    .split(',')
    .some((entry) => covers(entry.trim().toLowerCase(), host, port || (secure ? '443' : '80')));
  if (loopback || exempt) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

/** Whether one entry of NO_PROXY names this host. An entry that makes no sense names none. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  if (entry.includes('/')) return inNetwork(host, entry);

  const withPort = /^(?:\[(.*)\]|([^:]*)):([^:]*)$/.exec(entry);
  const name = withPort ? (withPort[1] ?? withPort[2] ?? '') : entry;
  if (!name || (withPort?.[3] && withPort[3] !== port)) return false;
  if (isIP(name) && isIP(host)) return ipaddr.process(name).toString() === ipaddr.process(host).toString();
  if (isIP(name) || isIP(host)) return false;

  const domain = domainToASCII(name.replace(/^\*?\./, ''));
  const subdomainsOnly = /^\*?\./.test(name);
  return domain !== '' && (host.endsWith(`.${domain}`) || (host === domain && !subdomainsOnly));
}

function inNetwork(host: string, cidr: string): boolean {
  if (!isIP(host) || !isIP(cidr.replace(/\/\d+$/, '')) || !ipaddr.isValidCIDR(cidr)) return false;
  const address = ipaddr.process(host);
  const network = ipaddr.parseCIDR(cidr);
  return address.kind() === network[0].kind() && address.match(network);
}
