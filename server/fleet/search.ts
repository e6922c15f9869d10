import type { z } from 'zod';
import { permissionsFor } from '@/lib/access/levels';
import { isAppError } from '@/lib/errors';
import { explorePage } from '@/lib/explore/place';
import { keyOf, type Ref } from '@/lib/kube/object';
import { qualifiedName } from '@/lib/kube/resources';
import { fullName } from '@/lib/mapper/type';
import { controlPlanePage, tenantPath } from '@/lib/paths';
import { RESULT_KINDS, type globalSearchQuery, type ResultKind, type SearchReply } from '@/lib/search/api';
import { candidatesFor } from '@/lib/search/candidates';
import { isEmpty } from '@/lib/fleet/query';
import { pagesFor } from '@/lib/search/pages';
import { isExact, exactFirst, rank, splitTypeQuery, type Searchable } from '@/lib/search/rank';
import { visibleClasses } from '../blueprints/access';
import type { Context } from '../cluster/cluster';
import { listControlPlanes } from './list';
import { lookInside } from '../shared-server/access';
import { visibleTenants } from '../tenants/tenants';

type Found = Searchable & { href: string };

/** Gives its matches, best first. It reads as the list of that kind does, so it names only what the actor may read. */
type Source = (context: Context, query: string, inView?: Ref) => Promise<Found[]>;

const SOURCES: Record<ResultKind, Source> = {
  async page({ cluster, actor }, query) {
    const [platformAdmin, visibility] = await Promise.all([actor.isPlatformAdmin(), actor.visibility('list')]);
    const hasLinks = Boolean(cluster.config.link?.length);
    return rank(pagesFor({ platformAdmin, hasTenant: !isEmpty(visibility), hasLinks }), query);
  },

  'control-plane': controlPlanes,

  async tenant({ cluster, actor }, query) {
    const tenants = visibleTenants(await cluster.openList(actor));
    return rank(
      tenants.map(({ name, parent }) => ({ name, detail: parent, href: tenantPath(name) })),
      query,
    );
  },

  async class({ cluster, actor }, query) {
    const classes = await visibleClasses(await cluster.openList(actor));
    return rank(
      classes.map(({ metadata: { name } }) => ({ name, href: `/classes?${new URLSearchParams({ compare: name })}` })),
      query,
    );
  },

  /** Types differ by control plane, and a keystroke must not wake the fleet, so it looks inside just one. */
  async type(context, query, inView) {
    const { type, controlPlane } = splitTypeQuery(query);
    const ref = controlPlane ? (await controlPlanes(context, controlPlane))[0]?.ref : inView;
    if (!type || !ref || !(await context.actor.canAny(permissionsFor('view', ref)))) return [];
    const mapper = await lookInside(context, ref, (inside) => inside.mapper());
    const types = mapper
      .preferred()
      .filter(({ verbs }) => verbs.includes('list'))
      .map((each) => ({
        name: qualifiedName(each),
        aliases: [each.plural, each.kind, fullName(each), ...each.shortNames],
        href: explorePage(ref, { type: qualifiedName(each) }),
      }));
    return rank(types, type).map((found) => ({ ...found, detail: `in ${keyOf(ref)}` }));
  },
};

async function controlPlanes(context: Context, query: string): Promise<(Found & { ref: Ref })[]> {
  const rows = await candidatesFor(query, (each) => listControlPlanes(context, each));
  const found = rows.map(({ namespace, name, clusterPath, managementNamespace }) => ({
    name,
    detail: namespace,
    aliases: [clusterPath, managementNamespace],
    href: controlPlanePage({ namespace, name }),
    ref: { namespace: namespace || undefined, name },
  }));
  return rank(found, query);
}

const RESULTS_PER_KIND = 8;

export async function search(
  context: Context,
  { q, kinds, namespace, name }: z.infer<typeof globalSearchQuery>,
): Promise<SearchReply> {
  const problems = new Set<string>();
  const lists = RESULT_KINDS.filter((kind) => kinds?.includes(kind) ?? true).map(async (kind) => {
    const found = await SOURCES[kind](context, q, name ? { namespace, name } : undefined).catch((error: unknown) => {
      if (!isAppError(error)) throw error;
      if (error.code !== 'Forbidden') problems.add(error.message);
      return [];
    });
    const wanted = kind === 'type' ? splitTypeQuery(q).type : q;
    return found
      .slice(0, RESULTS_PER_KIND)
      .map((each) => ({ kind, name: each.name, detail: each.detail, href: each.href, exact: isExact(each, wanted) }));
  });
  return { items: exactFirst((await Promise.all(lists)).flat()), problems: [...problems] };
}
