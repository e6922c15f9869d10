import { InvalidArgumentError, type Option } from 'commander';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import { AppError } from '@/lib/errors';
import { hostnameFault, isLoopback, labelFault } from '@/lib/kube/dns';
import { COLOURS, type Link } from '@/lib/links/link';
import type { Config } from '../app/config';
import { flag } from './options';

/** Every page's headers name each link twice, and proxies limit their size. */
export const MAX_LINKS = 16;

export function linkFlags(): Option[] {
  return [
    flag('--name <name>', 'what this management cluster is called, such as prod-eu').argParser((name) =>
      parseName(name, 'It'),
    ),
    flag(
      '--colour <colour>',
      "this cluster's colour (default: chosen from the order of the linked clusters' names)",
    ).choices(COLOURS),
    flag(
      '--link <name=url>',
      "another cluster's Planedeck, whose pages may read this cluster's lists; repeatable",
    ).argParser((list, earlier: Link[] = []) => list.split(',').map(parseLink).reduce(withLink, earlier)),
  ];
}

function parseName(name: string, subject: string): string {
  const fault = labelFault(name);
  if (fault) throw new InvalidArgumentError(`${subject} ${fault}. A cluster's name is a DNS label, such as prod-eu.`);
  return name;
}

function parseLink(text: string): Link {
  const [, name, address = ''] = /^([^=/]+)=(.+)$/.exec(text.trim()) ?? [];
  if (!name) throw new InvalidArgumentError('It must be NAME=URL, such as prod-eu=https://prod-eu.example.com.');
  return { name: parseName(name, `The name "${name}"`), origin: parseOrigin(address, `The URL of ${name}`) };
}

function parseOrigin(address: string, subject: string): string {
  const refusal = (fault: string): Error => new InvalidArgumentError(`${subject} ${fault}.`);
  const url = parseHttpUrl(address);
  if (!url) throw refusal('must be an https URL, such as https://prod-eu.example.com');
  // The origin goes into the content security policy, where "*" and ";" have a meaning and IPv6 cannot be written.
  if (hostnameFault(url.hostname)) throw refusal('must have one host name or IPv4 address, with no wildcard');
  if (url.href !== `${url.origin}/`) throw refusal(`must have no path, query or user. Give ${url.origin}`);
  if (!isSecure(url)) throw refusal('must be https, since its pages may read the lists. Only loopback may use http');
  return url.origin;
}

const isSecure = ({ protocol, hostname }: URL): boolean => protocol === 'https:' || isLoopback(hostname);

function withLink(links: Link[], link: Link): Link[] {
  if (links.some(({ name }) => name === link.name)) throw new InvalidArgumentError(`Give ${link.name} only once.`);
  const twin = links.find(({ origin }) => origin === link.origin);
  if (twin) throw new InvalidArgumentError(`${twin.name} and ${link.name} have the same URL. Give it only once.`);
  if (links.length === MAX_LINKS) throw new InvalidArgumentError(`A Planedeck can have at most ${MAX_LINKS} links.`);
  return [...links, link];
}

type Settings = Pick<Config, 'name' | 'colour' | 'link' | 'host' | 'port' | 'publicUrls'>;

/** Refuses flags that are each valid, but wrong in combination. */
export function checkLinks(settings: Settings): void {
  const fault = linksFault(settings);
  if (fault) throw new AppError('Invalid', fault);
}

function linksFault(settings: Settings): string | undefined {
  const { name, colour, link: links = [], host, publicUrls } = settings;
  if (links.length === 0)
    return colour && !name ? '--colour needs --name, because the colour is shown with the name.' : undefined;
  if (!name) return '--link needs --name, so that people can tell this cluster from the linked ones.';
  if (publicUrls.length === 0 && !isLoopback(host))
    return '--link needs --public-url, since the other Planedecks link back to that URL.';
  const plain = publicUrls.find((url) => !isSecure(new URL(url)));
  if (plain) return `With --link, --public-url must be https, or a linked Planedeck could set the cookies of ${plain}.`;
  return links.map((link) => selfLinkFault(link, settings)).find(Boolean);
}

function selfLinkFault(link: Link, { name, host, port, publicUrls }: Settings): string | undefined {
  if (link.name === name) return `--link ${name} has this cluster's own name. Link only to the other clusters.`;
  const url = new URL(link.origin);
  const isOwnPort = isLoopback(host) && [host, 'localhost'].includes(url.hostname) && Number(url.port || 80) === port;
  if (isOwnPort || publicUrls.includes(link.origin))
    return `--link ${link.name} leads to this Planedeck itself. Link only to the other clusters.`;
  if (!isLoopback(url.hostname) && publicUrls.some((own) => new URL(own).hostname === url.hostname))
    return (
      `--link ${link.name} has this Planedeck's own host name. Browsers send a host's cookies to all of its ports, ` +
      "so each would get the other's logins. Give each a host name of its own."
    );
  return undefined;
}
