import type { Level } from '../access/levels';
import { levelNeeded, PROXY_ROOT, proxyPath, readProxyRequest, type ProxyRequest } from '../access/request';
import { portOf } from '../endpoints/urls';
import { isAppError } from '../errors';
import { isLoopback } from '../kube/dns';
import { keyOf } from '../kube/object';
import { plural } from '../numbers';
import { pathOf } from '../schemas/control-plane';
import { frozenMessage } from '../schemas/freeze';
import type { ControlPlane } from '../schemas/kplane';
import { missingEndpointHop, type TraceResult } from './explain';
import { hop, traceOf, type Hop } from './hop';
import { storageHop } from './hops/destination';
import type { Network } from './network';

/* The way of a request to Planedeck's own `/k8s/<namespace>/<name>`, which is what people's kubectl uses. */

/** The proxy that takes kubectl's requests. */
export interface Front {
  /** The origin that kubeconfigs are given. */
  origin: string;
  /** Nothing in front speaks TLS, so Planedeck does. */
  isOwnTls: boolean;
  publicUrls: string[];
  isReadOnly: boolean;
  /** It would hear of a token's being revoked. */
  isInTouch: boolean;
}

/** What came of trying the way to the shared API server, with the credential that the proxy would use. */
export type Contact =
  | { outcome: 'unclaimed' }
  | { outcome: 'no-credential' | 'unreachable'; message: string }
  | { outcome: 'refused'; host: string; message: string }
  | {
      outcome: 'answered';
      host: string;
      /** Whether the control plane's own admin account is there. Undefined if its token names no account. */
      isOwn: boolean | undefined;
      /** Why the proxy would refuse read-only access. */
      viewRefusal?: string;
    };

/** What is known of a control plane that the reader may get. */
export interface Visited {
  controlPlane: ControlPlane;
  /** The highest that the reader has. */
  level: Level | undefined;
  /** How many personal tokens the reader holds for it. */
  tokens: number;
  /** Undefined for a control plane that is being deleted, which is not contacted. */
  contact?: Contact;
}

export const hasProxyPath = (url: URL): boolean => url.pathname.startsWith(PROXY_ROOT);

/** The scheme is left aside, since Planedeck's own TLS shares the dashboard's port. */
export function isAtFront(url: URL, { origin, publicUrls }: Front): boolean {
  return [origin, ...publicUrls].some((each) => {
    const own = new URL(each);
    if (own.host === url.host) return true;
    const isSameHost = own.hostname === url.hostname || [own, url].every(({ hostname }) => isLoopback(hostname));
    return isSameHost && portOf(own) === portOf(url);
  });
}

/** For a URL that leads to nothing else: what is wrong with it, if it has only the proxy's host or only its path. */
export function nearMissHop(url: URL, front: Front): Hop | undefined {
  const { origin } = front;
  const hasOwnHost = isAtFront(url, front);
  if (hasOwnHost === hasProxyPath(url)) return undefined;
  if (hasOwnHost)
    return hop('front', 'unknown', url.host, "This is Planedeck's own address, but the path names no control plane.", {
      fix: `Check the path. A control plane's URL is ${origin}${PROXY_ROOT}<namespace>/<name>.`,
    });
  return hop('front', 'unknown', url.host, `This is not an address of this Planedeck, which is at ${origin}.`, {
    fix: "If it is another Planedeck's URL, trace it there. If it is another name for this one, give it with --public-url.",
  });
}

/** Reads the URL as the proxy would read a GET of it. A URL that it would refuse gives the hop that says why. */
export function readProxyUrl(url: URL): ProxyRequest | Hop {
  try {
    return readProxyRequest('GET', url.pathname + url.search);
  } catch (error) {
    if (!isAppError(error)) throw error;
    return hop('front', 'broken', url.host, error.message);
  }
}

function frontHop(url: URL, asked: ProxyRequest, front: Front): Hop {
  const broken = (reason: string, fix: string): Hop => hop('front', 'broken', url.host, reason, { fix });
  if (front.isReadOnly)
    return broken(
      'This Planedeck was started with --read-only, so it passes on no request from kubectl.',
      'A platform admin can start it without that flag, or download the shared kubeconfig.',
    );
  if (url.protocol !== 'https:')
    return broken('kubectl sends no token over plain HTTP.', `Use ${front.origin}${proxyPath(asked.controlPlane)}.`);
  if (!front.isInTouch)
    return broken(
      'Planedeck is out of touch with the management cluster. After a few seconds of that it lets nobody in, since it would not hear of a revoked token.',
      'A platform admin can see why under Status.',
    );
  const tls = front.isOwnTls
    ? 'It uses its own certificate, which its kubeconfigs trust.'
    : 'Whatever provides TLS in front of it was not checked.';
  return hop('front', 'ok', url.host, `Planedeck is running, and takes kubectl's requests at this address. ${tls}`);
}

const ALLOWS: Record<Level, string> = {
  view: 'which reads everything but Secrets and changes nothing',
  admin: 'which allows everything in this control plane',
};

function tokenHop(asked: ProxyRequest, { controlPlane, level, tokens, contact }: Visited): Hop {
  const broken = (reason: string, fix?: string): Hop => hop('token', 'broken', level ?? 'No access', reason, { fix });
  if (controlPlane.metadata.deletionTimestamp)
    return broken('This control plane is being deleted, so no token is accepted for it.');
  if (!level)
    return broken(
      'You can see this control plane, but your role does not let you into it, so you cannot get a token.',
      'Ask an owner of the tenant for the role reader, to look inside, or editor, to make changes.',
    );
  if (level === 'view' && levelNeeded(asked) === 'admin')
    return broken(
      'This API path needs an admin token, and your role gives you only a view token.',
      'Ask an owner of the tenant for the role editor.',
    );
  if (contact?.outcome === 'answered' && contact.viewRefusal) return broken(contact.viewRefusal);
  const held =
    tokens > 0
      ? `You hold ${plural(tokens, 'personal token')} for it. The one in your kubeconfig was not checked.`
      : 'You hold no personal token for it now. "planedeck kubeconfig" sets kubectl up to get one.';
  return hop('token', 'ok', level, `Your role gives you the level ${level}, ${ALLOWS[level]}. ${held}`);
}

function freezeHops(controlPlane: ControlPlane, { fleet }: Network): Hop[] {
  const freeze = fleet.freezeOf(controlPlane);
  if (!freeze) return [];
  const consequence = 'nothing in it can be changed and its Secrets cannot be read, while other reads still work';
  return [
    hop('freeze', 'broken', 'Writes are refused', frozenMessage(controlPlane.metadata.name, freeze, consequence)),
  ];
}

/** They end at the hop that stops the request, so nothing is said of a hop that was not reached. */
function onwardHops(controlPlane: ControlPlane, contact: Contact, network: Network): Hop[] {
  const path = pathOf(controlPlane);
  const credential = (reason: string): Hop => hop('credential', 'broken', "The operator's kubeconfig", reason);
  const answered = (host: string): Hop => hop('server', 'ok', host, 'It answered a request from Planedeck just now.');
  switch (contact.outcome) {
    case 'unclaimed':
      return [
        hop('path', 'broken', path, 'This control plane does not hold the claim on this path, so nobody is let in.', {
          fix: 'Delete nothing yet. Its finding says whether this control plane stays or has to go.',
        }),
      ];
    case 'no-credential':
      return network.fleet.endpointOf(controlPlane)
        ? [credential(contact.message)]
        : [missingEndpointHop(controlPlane, network), credential(contact.message)];
    case 'unreachable':
      return [
        hop('server', 'broken', 'Not reached', contact.message, {
          fix: "Look for a broken hop in the control plane's internal or external URL. A platform admin can see more under Status.",
        }),
      ];
    case 'refused':
      return [answered(contact.host), credential(contact.message)];
    case 'answered': {
      const { host, isOwn } = contact;
      const end =
        isOwn === undefined
          ? hop(
              'path',
              'unknown',
              path,
              "It holds the claim, but has no ServiceAccount's token to prove where it ends.",
            )
          : isOwn
            ? hop('path', 'ok', path, 'This control plane holds the claim, and its own admin account was found there.')
            : hop('path', 'broken', path, "This control plane's admin account is not there, so it is another cluster.");
      const storage = storageHop(controlPlane, path, network);
      return [answered(host), end, ...(storage.verdict === 'ok' ? [] : [storage])];
    }
  }
}

/** `found` is `hidden` where the reader may not get that control plane, whether or not it exists. */
export function traceProxyUrl(
  url: URL,
  asked: ProxyRequest,
  front: Front,
  found: Visited | 'absent' | 'hidden',
  network: Network,
): TraceResult {
  const first = frontHop(url, asked, front);
  const key = keyOf(asked.controlPlane);
  if (typeof found === 'string') {
    const fix = 'Check the tenant and the name in the URL. "planedeck list" shows the control planes that you can see.';
    const last =
      found === 'hidden'
        ? hop('token', 'unknown', key, 'It leads to no control plane that you can see.', { fix })
        : hop('token', 'broken', key, `There is no control plane ${key}, so no token is accepted.`, { fix });
    return { ...traceOf(url.href, [first, last]), controlPlanes: [] };
  }
  const { controlPlane, contact } = found;
  const { namespace, name } = controlPlane.metadata;
  const hops = [
    first,
    tokenHop(asked, found),
    ...freezeHops(controlPlane, network),
    ...(contact ? onwardHops(controlPlane, contact, network) : []),
  ];
  const probed = contact !== undefined && 'host' in contact;
  return { ...traceOf(url.href, hops), probed, controlPlanes: [{ namespace, name }] };
}
