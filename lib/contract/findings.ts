import { z } from 'zod';
import {
  findingsResponseSchema,
  fixResultSchema,
  purgeOutcomeSchema,
  retainedPageSchema,
  findingsQuery,
  fixParams,
  pageQuery,
  purgeRequest,
  retainedParams,
} from '../findings/api';
import { refSchema } from '../kube/api';
import { namedObject } from '../named-object';
import { planned, planQuery } from '../plan/api';
import { listOf } from '../schemas/replies';
import { resolutionRequest, resolvedPathSchema, sharedPathSchema } from '../shared-paths/api';
import { call, callsWith, CP, type Calls } from './call';

const pathCall = callsWith(retainedParams);

export const FINDING_CALLS = {
  listFindings: call('GET /findings', 'List findings', {
    linked: true,
    query: findingsQuery,
    follows: 'control-planes',
    reply: findingsResponseSchema,
  }),
  applyFix: call(`POST ${CP}/{name}/fixes/{fix}`, "Apply a finding's fix", {
    params: fixParams,
    query: planQuery,
    reply: planned(fixResultSchema),
  }),
  getSharedPath: pathCall('GET /shared-paths/{clusterPath}', 'The control planes that share a cluster path', {
    follows: 'control-planes',
    reply: sharedPathSchema,
  }),
  resolveSharedPath: pathCall(
    'POST /shared-paths/{clusterPath}/resolution',
    'Leave a shared path to one control plane',
    {
      body: resolutionRequest,
      query: planQuery,
      reply: planned(resolvedPathSchema),
    },
  ),
  abandonResolution: pathCall('DELETE /shared-paths/{clusterPath}/resolution', 'Abandon an unfinished resolution', {
    query: planQuery,
    reply: planned(namedObject('AbandonedResolution', { clusterPath: z.string(), missing: z.array(refSchema) })),
  }),
  closeExposure: pathCall('DELETE /exposures/{clusterPath}', 'Confirm that no way into an exposed path is left', {
    reply: namedObject('ClosedExposure', { clusterPath: z.string() }),
  }),
  listRetained: call('GET /retained-data', 'List retained data', {
    query: pageQuery,
    follows: 'control-planes',
    reply: retainedPageSchema,
  }),
  purgeRetained: pathCall('POST /retained-data/{clusterPath}/purge', 'Erase retained data', {
    query: planQuery,
    status: 202,
    reply: planned(namedObject('Purge', { ...refSchema.shape, clusterPath: z.string() })),
  }),
  purgeMany: call('POST /retained-data/purges', 'Erase the retained data at several paths', {
    body: purgeRequest,
    query: planQuery,
    status: 202,
    reply: planned(listOf('PurgeOutcomeList', purgeOutcomeSchema)),
  }),
  cancelPurge: pathCall('DELETE /retained-data/{clusterPath}/purge', 'Call off a purge that has not ended', {
    reply: namedObject('CancelledPurge', { clusterPath: z.string(), mayBeErased: z.boolean() }),
  }),
} satisfies Calls;
