import {
  contentsSchema,
  objectDetailSchema,
  objectPageSchema,
  typeListSchema,
  objectQuery,
  objectsQuery,
  typesQuery,
} from '../explore/api';
import { CP, type Calls } from './call';
import { controlPlaneCall } from './control-planes';

export const EXPLORE_CALLS = {
  listTypes: controlPlaneCall(`GET ${CP}/{name}/types`, "List a control plane's types, or resolve one", {
    query: typesQuery,
    follows: 'control-plane',
    reply: typeListSchema,
  }),
  listObjects: controlPlaneCall(`GET ${CP}/{name}/objects`, 'List the objects of a type inside a control plane', {
    query: objectsQuery,
    follows: 'control-plane',
    reply: objectPageSchema,
  }),
  getObject: controlPlaneCall(`GET ${CP}/{name}/object`, 'Get an object inside a control plane, with its events', {
    query: objectQuery,
    follows: 'control-plane',
    reply: objectDetailSchema,
  }),
  getContents: controlPlaneCall(`GET ${CP}/{name}/contents`, 'What Destroy would erase', {
    follows: 'control-plane',
    reply: contentsSchema,
  }),
} satisfies Calls;
