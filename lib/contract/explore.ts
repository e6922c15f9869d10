import { controlPlaneParams } from '../control-planes/requests';
import { contentsSchema, objectDetailSchema, objectPageSchema, typeListSchema } from '../explore/api';
import { objectQuery, objectsQuery, typesQuery } from '../explore/requests';
import { CP, type Calls } from './call';

export const EXPLORE_CALLS = {
  listTypes: {
    route: `GET ${CP}/{name}/types`,
    summary: "List a control plane's types, or resolve one",
    params: controlPlaneParams,
    query: typesQuery,
    follows: 'control-plane',
    reply: typeListSchema,
  },
  listObjects: {
    route: `GET ${CP}/{name}/objects`,
    summary: 'List the objects of a type inside a control plane',
    params: controlPlaneParams,
    query: objectsQuery,
    follows: 'control-plane',
    reply: objectPageSchema,
  },
  getObject: {
    route: `GET ${CP}/{name}/object`,
    summary: 'Get an object inside a control plane, with its events',
    params: controlPlaneParams,
    query: objectQuery,
    follows: 'control-plane',
    reply: objectDetailSchema,
  },
  getContents: {
    route: `GET ${CP}/{name}/contents`,
    summary: 'What Destroy would erase',
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: contentsSchema,
  },
} as const satisfies Calls;
