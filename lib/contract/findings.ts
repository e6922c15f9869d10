import { z } from 'zod';
import type { FindingsResponse, FixResult, RetainedPage } from '../findings/api';
import { findingsQuery, fixParams, pageQuery, retainedParams } from '../findings/requests';
import type { Ref } from '../kube/object';
import { dryRunQuery } from '../schemas/fields';
import { CP, type Calls } from './call';

export const FINDING_CALLS = {
  listFindings: {
    route: 'GET /findings',
    summary: 'List findings',
    query: findingsQuery,
    follows: 'control-planes',
    reply: z.custom<FindingsResponse>(),
  },
  applyFix: {
    route: `POST ${CP}/{name}/fixes/{fix}`,
    summary: "Apply a finding's fix",
    params: fixParams,
    query: dryRunQuery,
    reply: z.custom<FixResult>(),
  },
  listRetained: {
    route: 'GET /retained-data',
    summary: 'List retained data',
    query: pageQuery,
    follows: 'control-planes',
    reply: z.custom<RetainedPage>(),
  },
  purgeRetained: {
    route: 'POST /retained-data/{clusterPath}/purge',
    summary: 'Erase retained data',
    params: retainedParams,
    status: 202,
    reply: z.custom<Ref & { clusterPath: string }>(),
  },
} as const satisfies Calls;
