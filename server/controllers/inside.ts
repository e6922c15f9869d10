import { randomUUID } from 'node:crypto';
import { foundOf, READ_WHOLE, type Contents, type Listed } from '@/lib/controller-work/contents';
import { imageTag, PROGRAMS, type ServerVersion } from '@/lib/controllers/programs';
import type { Service } from '@/lib/controllers/record';
import { isRenewed } from '@/lib/kube/lease';
import { MANAGED_BY } from '@/lib/kube/object';
import { CLUSTER_ROLES, CONFIG_MAPS, LEASES, qualifiedName, SERVICE_ACCOUNTS, typeMeta } from '@/lib/kube/resources';
import type { ApiType } from '@/lib/mapper/type';
import { CONTROLLERS_PROBE } from '@/lib/snapshots/contents';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { mapAtOnce } from '../process/timing';
import type { Visitable } from '../shared-server/explorer';
import { listPages, reasonOf } from '../snapshots/pages';

/* What Planedeck does inside a control plane for its controllers. None of it goes through the proxy. */

export const MOST_OBJECTS = 200_000;
const LISTS_AT_ONCE = 8;
const METADATA_PAGE = 500;
const SURVEY_MS = 60_000;

class TooMany extends Error {}

/** Lists every object but events, and keeps only what the rules need of each. */
export function survey(access: Visitable, stop?: AbortSignal): Promise<Contents> {
  return access.explorer.visit(
    access,
    async ({ client, mapper }) => {
      const types = await mapper();
      const kinds = types.preferred();
      const contents: Contents = { kinds, objects: [], unlisted: [...types.unavailable] };
      const isCollected = ({ verbs, plural, group }: ApiType): boolean =>
        verbs.includes('list') &&
        verbs.includes('delete') &&
        !(plural === 'events' && /^(events\.k8s\.io)?$/.test(group));
      await mapAtOnce(LISTS_AT_ONCE, kinds.filter(isCollected), async (type) => {
        const name = qualifiedName(type);
        const take = (object: Listed): Listed => {
          if (contents.objects.length >= MOST_OBJECTS) throw new TooMany();
          contents.objects.push(foundOf(type, object));
          // The client's own list is not used, and must not keep every object whole.
          return { metadata: { name: '' } };
        };
        try {
          if (!READ_WHOLE.includes(name))
            await client.list(type, { metadataOnly: true }, { each: take, pageSize: METADATA_PAGE });
          else for await (const { items } of listPages(client, type)) for (const item of items) take(item as Listed);
        } catch (error) {
          // This throws if the whole control plane is at fault.
          if (!(error instanceof TooMany)) await reasonOf(client, name, error);
          contents.unlisted.push(name);
        }
      });
      return contents;
    },
    SURVEY_MS,
    stop,
  );
}

async function isHeld(client: KubeClient, name: string): Promise<boolean> {
  const lease = await client.get(LEASES, { namespace: 'kube-system', name });
  return lease !== undefined && isRenewed(lease, Date.now());
}

async function filterAsync(services: Service[], test: (service: Service) => Promise<boolean>): Promise<Service[]> {
  const results = await Promise.all(services.map(test));
  return services.filter((_, index) => results[index]);
}

/** Those of the services that someone else's program provides. */
export function providedElsewhere(client: KubeClient, services: Service[]): Promise<Service[]> {
  return filterAsync(services, (service) => isHeld(client, PROGRAMS[service].name));
}

export async function tagFor(client: KubeClient): Promise<string> {
  return imageTag(await client.request<ServerVersion>({ method: 'GET', path: '/version' }));
}

/**
 * Call it while no token is valid. It removes the Leases of the last run, which the programs would otherwise wait out, and
 * leaves a ConfigMap whose owner does not exist, which a working garbage collector removes.
 */
export async function prepare(client: KubeClient, services: Service[]): Promise<void> {
  const ownerReferences = [{ ...typeMeta(CONFIG_MAPS), name: `${CONTROLLERS_PROBE.name}-owner`, uid: randomUUID() }];
  const probe = { metadata: { ...CONTROLLERS_PROBE, labels: { ...MANAGED_BY }, ownerReferences } };
  await Promise.all([
    ...services.map((service) => client.delete(LEASES, { namespace: 'kube-system', name: PROGRAMS[service].ownLease })),
    // A tenant's quota or webhook may refuse it. The Lease is then the only sign.
    services.includes('Controllers') && client.create(CONFIG_MAPS, probe).catch(ignoring(400, 403, 404, 409, 422, 500)),
  ]);
}

/** Those of the services that show no sign of acting. At the first start that includes what a newcomer needs of them. */
export function notActing(client: KubeClient, services: Service[], isFirstStart: boolean): Promise<Service[]> {
  return filterAsync(services, async (service) => {
    if (!(await isHeld(client, PROGRAMS[service].ownLease))) return true;
    if (service === 'Scheduler') return false;
    if (await client.get(CONFIG_MAPS, CONTROLLERS_PROBE)) return true;
    if (!isFirstStart) return false;
    const [account, edit] = await Promise.all([
      client.get(SERVICE_ACCOUNTS, { namespace: 'default', name: 'default' }),
      client.get(CLUSTER_ROLES, { name: 'edit' }),
    ]);
    return !account || (edit !== undefined && !edit.rules?.length);
  });
}
