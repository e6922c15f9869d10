import { z } from 'zod';
import { findingsResponseSchema, fixResultSchema, retainedPageSchema } from '../findings/api';
import { findingsQuery, fixParams, pageQuery, retainedParams } from '../findings/requests';
import { refSchema } from '../kube/api';
import { namedObject } from '../named-object';
import { dryRunQuery } from '../schemas/fields';
import { CP, type Calls } from './call';

export const FINDING_CALLS = {
  listFindings: {
    route: 'GET /findings',
    summary: 'List findings',
    query: findingsQuery,
    follows: 'control-planes',
    reply: findingsResponseSchema,
  },
  applyFix: {
    route: `POST ${CP}/{name}/fixes/{fix}`,
    summary: "Apply a finding's fix",
    params: fixParams,
    query: dryRunQuery,
    reply: fixResultSchema,
  },
  listRetained: {
    route: 'GET /retained-data',
    summary: 'List retained data',
    query: pageQuery,
    follows: 'control-planes',
    reply: retainedPageSchema,
  },
  purgeRetained: {
    route: 'POST /retained-data/{clusterPath}/purge',
    summary: 'Erase retained data',
    params: retainedParams,
    status: 202,
    reply: namedObject('Purge', { ...refSchema.shape, clusterPath: z.string() }),
  },
} as const satisfies Calls;
