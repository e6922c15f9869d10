import type { z } from 'zod';
import { isSecrets } from '@/lib/access/request';
import { AppError } from '@/lib/errors';
import type {
  Contents,
  Count,
  ObjectDetail,
  ObjectPage,
  objectQuery,
  objectsQuery,
  ObjectTable,
  TypeList,
} from '@/lib/explore/api';
import { redact } from '@/lib/explore/redact';
import { readTable } from '@/lib/explore/table';
import { isEventType, isStored, typeViews } from '@/lib/explore/types';
import { requireWithin } from '@/lib/json';
import type { EventView } from '@/lib/kube/api';
import type { CoreEvent } from '@/lib/kube/core';
import { eventViews } from '@/lib/kube/events';
import { objectYaml } from '@/lib/kube/manifest';
import { compareText, keyOf, type KubeObject, type Ref } from '@/lib/kube/object';
import { EVENTS, NAMESPACES, qualifiedName, resourcePath, SECRETS, type Resource } from '@/lib/kube/resources';
import type { Mapper } from '@/lib/mapper/mapper';
import type { ApiType } from '@/lib/mapper/type';
import { kubeconfigPermission } from '@/lib/rbac/permissions';
import type { Context } from '../cluster/cluster';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { mapAtOnce } from '../process/timing';
import { lookInside } from '../shared-server/access';

const MAX_EVENTS = 100;
/** Writing YAML holds up every other request, and a tenant chooses the object's shape. */
const PRINTABLE = { values: 30_000, depth: 100 };
const NAMESPACES_NAMED = 20;
const LISTS_AT_ONCE = 8;
const MAX_TYPES_COUNTED = 1_000;
const AS_TABLE = 'application/json;as=Table;g=meta.k8s.io;v=v1,application/json';

export async function listTypes(context: Context, ref: Ref, { resolve }: { resolve?: string }): Promise<TypeList> {
  const mapper = await lookInside(context, ref, (inside) => inside.mapper());
  const types = resolve === undefined ? mapper.preferred() : [mapper.resolve(resolve)];
  return { items: types.map(typeViews(mapper)), unavailable: mapper.unavailable };
}

export function listObjects(
  context: Context,
  controlPlane: Ref,
  query: z.infer<typeof objectsQuery>,
): Promise<ObjectPage> {
  return lookInside(context, controlPlane, async (inside) => {
    const mapper = await inside.mapper();
    const type = await typeWith('list', mapper, query.type, context, controlPlane);
    const namespace = type.scope === 'Namespaced' ? query.namespace : undefined;
    return { type: typeViews(mapper)(type), ...(await listTable(inside.client, type, { ...query, namespace })) };
  });
}

export function getObject(
  context: Context,
  controlPlane: Ref,
  query: z.infer<typeof objectQuery>,
): Promise<ObjectDetail> {
  return lookInside(context, controlPlane, async (inside) => {
    const mapper = await inside.mapper();
    const type = await typeWith('get', mapper, query.type, context, controlPlane);
    const ref = { namespace: type.scope === 'Namespaced' ? query.namespace : undefined, name: query.name };
    if (type.scope === 'Namespaced' && !ref.namespace)
      throw new AppError('Invalid', `namespace is required for a ${type.kind}.`, { field: 'namespace' });

    const object = await inside.client
      .request<KubeObject>({ method: 'GET', path: resourcePath(type, ref), exact: true })
      .catch(ignoring(404));
    if (!object?.metadata) throw new AppError('NotFound', `There is no ${type.kind} ${keyOf(ref)}.`);
    object.metadata.managedFields = undefined;
    requireWithin(object, PRINTABLE, 'This object', 'Read it with kubectl.');
    const shown = redact(type, object);
    return {
      type: typeViews(mapper)(type),
      yaml: objectYaml(shown),
      redacted: shown !== object,
      events: await eventsOf(inside.client, object, ref.namespace).catch(() => null),
    };
  });
}

async function typeWith(
  verb: 'get' | 'list',
  mapper: Mapper,
  name: string,
  { actor }: Context,
  controlPlane: Ref,
): Promise<ApiType> {
  const type = mapper.resolve(name);
  const denial =
    isSecrets({ group: type.group, resource: type.plural }) && (await actor.denial(kubeconfigPermission(controlPlane)));
  if (denial) throw new AppError('Forbidden', `Readers cannot see Secrets. ${denial}`);
  if (type.verbs.includes(verb)) return type;
  throw new AppError('Invalid', `${qualifiedName(type)} has no verb "${verb}".`, { field: 'type' });
}

async function eventsOf(client: KubeClient, { kind, metadata }: KubeObject, namespace?: string): Promise<EventView[]> {
  if (!/^[\w-]+$/.test(metadata.uid ?? '')) return [];
  const { items } = await client.request<{ items: CoreEvent[] }>({
    method: 'GET',
    path: resourcePath(EVENTS, { namespace }),
    query: { fieldSelector: `involvedObject.uid=${metadata.uid}`, limit: MAX_EVENTS },
  });
  // An Event need not name its subject's kind, and the UID shows what that is.
  const about = (event: CoreEvent): CoreEvent =>
    kind === SECRETS.kind ? { ...event, involvedObject: { kind } } : event;
  return eventViews(items.slice(0, MAX_EVENTS).map((event) => redact(EVENTS, about(event))));
}

/** Counts with one row of each type, since the server says how many follow. What runs out of time is named. */
export function getContents(context: Context, controlPlane: Ref): Promise<Contents> {
  return lookInside(context, controlPlane, async (inside) => {
    const { client } = inside;
    const [mapper, namespaces] = await Promise.all([
      inside.mapper(),
      listTable(client, NAMESPACES, { limit: NAMESPACES_NAMED, cellsOnly: true }),
    ]);
    const stored = mapper.preferred().filter(isStored);
    const counts = await mapAtOnce(LISTS_AT_ONCE, stored.slice(0, MAX_TYPES_COUNTED), (type) =>
      listTable(client, type, { limit: 1, cellsOnly: true }).then(countOf, () => null),
    );
    const types = stored
      .map((type, index) => ({
        name: qualifiedName(type),
        origin: type.origin,
        ...(counts[index] ?? { count: 0, exact: false }),
      }))
      .sort((a, b) => b.count - a.count || compareText(a.name, b.name));
    const uncounted = [...mapper.unavailable, ...stored.filter((_, index) => !counts[index]).map(qualifiedName)];
    return {
      namespaces: { ...countOf(namespaces), names: namespaces.items.map(({ name }) => name) },
      objects: {
        count: types.reduce((sum, { count }) => sum + count, 0),
        exact: uncounted.length === 0 && types.every(({ exact }) => exact),
      },
      types: types.filter(({ count, origin }) => count > 0 || origin === 'dynamic'),
      uncounted,
    };
  });
}

function countOf({ items, remaining }: ObjectTable): Count {
  return { count: items.length + (remaining ?? 0), exact: remaining !== null };
}

interface Page {
  namespace?: string;
  limit: number;
  cursor?: string;
  /** Leaves out each row's metadata, and with it the namespace. */
  cellsOnly?: boolean;
}

async function listTable(
  client: KubeClient,
  type: Resource,
  { namespace, limit, cursor, cellsOnly }: Page,
): Promise<ObjectTable> {
  // Only the whole Event says whether it is about a Secret.
  const includeObject = isEventType(type) ? 'Object' : cellsOnly ? 'None' : 'Metadata';
  const query = { limit, continue: cursor, includeObject };
  const path = resourcePath(type, { namespace });
  return readTable(type, await client.request({ method: 'GET', path, query, accept: AS_TABLE, exact: !cellsOnly }));
}
