import { controlPlaneParams } from '../control-planes/requests';
import {
  contentsSchema,
  objectDetailSchema,
  objectPageSchema,
  typeListSchema,
  objectQuery,
  objectsQuery,
  typesQuery,
} from '../explore/api';
import { call, CP, type Calls } from './call';

export const EXPLORE_CALLS = {
  listTypes: call(`GET ${CP}/{name}/types`, "List a control plane's types, or resolve one", {
    params: controlPlaneParams,
    query: typesQuery,
    follows: 'control-plane',
    reply: typeListSchema,
  }),
  listObjects: call(`GET ${CP}/{name}/objects`, 'List the objects of a type inside a control plane', {
    params: controlPlaneParams,
    query: objectsQuery,
    follows: 'control-plane',
    reply: objectPageSchema,
  }),
  getObject: call(`GET ${CP}/{name}/object`, 'Get an object inside a control plane, with its events', {
    params: controlPlaneParams,
    query: objectQuery,
    follows: 'control-plane',
    reply: objectDetailSchema,
  }),
  getContents: call(`GET ${CP}/{name}/contents`, 'What Destroy would erase', {
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: contentsSchema,
  }),
} satisfies Calls;
