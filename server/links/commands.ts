import type { LinkReply } from '@/lib/links/api';
import { LINK_VERSION } from '@/lib/links/link';
import { namedCluster } from '@/lib/links/named';
import { isOwnOrigin } from '../http/origin';
import { sha256 } from '../process/hash';
import type { SignInExchange } from '../sign-in/handlers';
import { isLinkedOrigin } from './sharing';

export async function getLink({ auth: { config }, request: { headers } }: SignInExchange): Promise<LinkReply> {
  const origin = headers.get('origin');
  const isLinked =
    !origin || isOwnOrigin(origin, headers.get('host') ?? '', config.publicUrls) || isLinkedOrigin(origin, config.link);
  if (!isLinked) return { version: LINK_VERSION, isLinked };
  const { name, colour } = namedCluster(config) ?? {};
  const { oidc } = config;
  return {
    version: LINK_VERSION,
    isLinked,
    name,
    colour,
    isSameSite: headers.get('sec-fetch-site') !== 'cross-site',
    client: oidc && sha256(JSON.stringify([oidc.issuer.replace(/\/+$/, ''), oidc.clientId])),
  };
}
