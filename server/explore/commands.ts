import { controlPlaneParams } from '@/lib/control-planes/requests';
import { AppError } from '@/lib/errors';
import type { ObjectDetail, ObjectPage, TypeList } from '@/lib/explore/api';
import { redact } from '@/lib/explore/redact';
import { objectQuery, objectsQuery, typesQuery } from '@/lib/explore/requests';
import { requirePrintable } from '@/lib/explore/size';
import { typeViews } from '@/lib/explore/types';
import type { CoreEvent } from '@/lib/kube/core';
import { eventViews, type EventView } from '@/lib/kube/events';
import { objectYaml } from '@/lib/kube/manifest';
import { keyOf, type KubeObject } from '@/lib/kube/object';
import { EVENTS, qualifiedName, resourcePath, SECRETS } from '@/lib/kube/resources';
import type { Mapper } from '@/lib/mapper/mapper';
import type { ApiType } from '@/lib/mapper/type';
import { operation } from '../http/operation';
import type { KubeClient } from '../kube/client';
import { lookInside } from '../shared-server/access';
import { listTable } from './list';

const MAX_EVENTS = 100;

export const listTypes = operation({
  params: controlPlaneParams,
  query: typesQuery,
  async run(context): Promise<TypeList> {
    const { resolve } = context.query;
    const mapper = await lookInside(context, context.params, (inside) => inside.mapper());
    const types = resolve === undefined ? mapper.preferred() : [mapper.resolve(resolve)];
    return { items: types.map(typeViews(mapper)), unavailable: mapper.unavailable };
  },
});

export const listObjects = operation({
  params: controlPlaneParams,
  query: objectsQuery,
  run: (context) =>
    lookInside(context, context.params, async (inside): Promise<ObjectPage> => {
      const { query } = context;
      const mapper = await inside.mapper();
      const type = typeWith('list', mapper, query.type);
      const namespace = type.scope === 'Namespaced' ? query.namespace : undefined;
      return { type: typeViews(mapper)(type), ...(await listTable(inside.client, type, { ...query, namespace })) };
    }),
});

export const getObject = operation({
  params: controlPlaneParams,
  query: objectQuery,
  run: (context) =>
    lookInside(context, context.params, async (inside): Promise<ObjectDetail> => {
      const { query } = context;
      const mapper = await inside.mapper();
      const type = typeWith('get', mapper, query.type);
      const ref = { namespace: type.scope === 'Namespaced' ? query.namespace : undefined, name: query.name };
      if (type.scope === 'Namespaced' && !ref.namespace)
        throw new AppError('Invalid', `namespace is required for a ${type.kind}.`, { field: 'namespace' });

      const object = await inside.client.get(type, ref);
      if (!object?.metadata) throw new AppError('NotFound', `There is no ${type.kind} ${keyOf(ref)}.`);
      object.metadata.managedFields = undefined;
      requirePrintable(object);
      const shown = redact(type, object);
      return {
        type: typeViews(mapper)(type),
        yaml: objectYaml(shown),
        redacted: shown !== object,
        events: await eventsOf(inside.client, object, ref.namespace).catch(() => null),
      };
    }),
});

function typeWith(verb: 'get' | 'list', mapper: Mapper, name: string): ApiType {
  const type = mapper.resolve(name);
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
