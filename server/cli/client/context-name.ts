import type { NewAccess } from '@/lib/access/api';
import { proxyContextName } from '@/lib/access/context-name';
import { pluginArgumentsOf } from '@/lib/access/merge-kubeconfig';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import type { Ref } from '@/lib/kube/object';
import { digest } from './saved';

export interface NewContext {
  controlPlane: Ref;
  /** The Planedeck that was asked, and what it calls itself. */
  server: string;
  clusterName?: string;
  /** Where it says that its proxy is. */
  proxy: NewAccess['cluster']['server'];
  /** The other Planedecks that have a saved login. */
  others: string[];
}

/**
 * A name that no other Planedeck's entry has in these kubeconfigs. It is worked out here, since a server that could
 * choose it could replace another's entry. It has the proxy's host, unless that is, or may be, another Planedeck's.
 */
export function freeContextName(
  texts: string[],
  { controlPlane, server, clusterName, proxy, others }: NewContext,
): string {
  const own = proxyContextName(controlPlane, server, clusterName);
  const proxyUrl = parseHttpUrl(proxy);
  const isBorrowed = others.some((other) => new URL(other).host === proxyUrl?.host);
  const usual = proxyUrl && !isBorrowed ? proxyContextName(controlPlane, proxyUrl.origin, clusterName) : own;

  const isFree = (name: string): boolean =>
    texts.every((text) => {
      const args = pluginArgumentsOf(text, name);
      const holder = args?.find((each) => each.startsWith('--server='));
      // An entry without the plugin was downloaded, and only its name says from where.
      return !args || (holder ? holder === `--server=${server}` : name === own);
    });
  return [usual, own].find(isFree) ?? `${own}+${digest(server).slice(0, 8)}`;
}
