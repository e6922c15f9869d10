import { z } from 'zod';
import { findingsResponseSchema, fixResultSchema, purgeOutcomeSchema, retainedPageSchema } from '../findings/api';
import { findingsQuery, fixParams, pageQuery, purgeRequest, retainedParams } from '../findings/requests';
import { refSchema } from '../kube/api';
import { namedObject } from '../named-object';
import { dryRunQuery } from '../schemas/fields';
import { listOf } from '../schemas/replies';
import { call, CP, type Calls } from './call';

export const FINDING_CALLS = {
  listFindings: call('GET /findings', 'List findings', {
    query: findingsQuery,
    follows: 'control-planes',
    reply: findingsResponseSchema,
  }),
  applyFix: call(`POST ${CP}/{name}/fixes/{fix}`, "Apply a finding's fix", {
    params: fixParams,
    query: dryRunQuery,
    reply: fixResultSchema,
  }),
  listRetained: call('GET /retained-data', 'List retained data', {
    query: pageQuery,
    follows: 'control-planes',
    reply: retainedPageSchema,
  }),
  purgeRetained: call('POST /retained-data/{clusterPath}/purge', 'Erase retained data', {
    params: retainedParams,
    status: 202,
    reply: namedObject('Purge', { ...refSchema.shape, clusterPath: z.string() }),
  }),
  purgeMany: call('POST /retained-data/purges', 'Erase the retained data at several paths', {
    body: purgeRequest,
    status: 202,
    reply: listOf('PurgeOutcomeList', purgeOutcomeSchema),
  }),
  cancelPurge: call('DELETE /retained-data/{clusterPath}/purge', 'Call off a purge that has not ended', {
    params: retainedParams,
    reply: namedObject('CancelledPurge', { clusterPath: z.string(), mayBeErased: z.boolean() }),
  }),
} satisfies Calls;
