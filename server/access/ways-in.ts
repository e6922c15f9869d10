import { waysInAmong, type WayIn } from '@/lib/findings/ways-in';
import { CLUSTER_ROLE_BINDINGS, resource, ROLE_BINDINGS, SECRETS, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { TOKEN_SECRETS } from '@/lib/snapshots/contents';
import type { Access, Explorer } from '../shared-server/explorer';

const SIGNING_REQUESTS = resource('certificates.k8s.io/v1', 'CertificateSigningRequest', 'certificatesigningrequests');
const PATIENCE_MS = 20_000;

export type Visitable = Access & { explorer: Explorer };

/** What could let a former admin back into a control plane. Undefined if that cannot be listed. */
export function findWaysIn(access: Visitable): Promise<WayIn[] | undefined> {
  const found = access.explorer.visit(
    access,
    async ({ client }) => {
      const [accounts, signingRequests, wide, local, ...tokens] = await Promise.all([
        client.list(SERVICE_ACCOUNTS, { metadataOnly: true }),
        client.list(SIGNING_REQUESTS, { metadataOnly: true }),
        client.list(CLUSTER_ROLE_BINDINGS),
        client.list(ROLE_BINDINGS),
        ...TOKEN_SECRETS.map((type) => client.list(SECRETS, { metadataOnly: true, fieldSelector: `type=${type}` })),
      ]);
      return waysInAmong({
        accounts: accounts.items,
        signingRequests: signingRequests.items,
        bindings: [...wide.items, ...local.items],
        tokens: tokens.flatMap(({ items }) => items),
      });
    },
    PATIENCE_MS,
  );
  return found.catch(() => undefined);
}
