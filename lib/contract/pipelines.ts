import {
  pipelineListSchema,
  pipelineParams,
  pipelineRemovalSchema,
  pipelineRequest,
  pipelineSignInRequest,
  pipelineTokenSchema,
  pipelineViewSchema,
} from '../pipelines/api';
import { planned, planQuery } from '../plan/api';
import { tenantParams } from '../tenants/requests';
import { call, type Calls } from './call';

export const PIPELINE_CALLS = {
  listPipelines: call('GET /tenants/{name}/pipelines', "List a tenant's pipelines", {
    params: tenantParams,
    follows: 'tenants',
    reply: pipelineListSchema,
  }),
  addPipeline: call('POST /tenants/{name}/pipelines', "Let a repository's CI jobs sign in with a role", {
    params: tenantParams,
    body: pipelineRequest,
    query: planQuery,
    status: 201,
    reply: planned(pipelineViewSchema),
  }),
  removePipeline: call('DELETE /tenants/{name}/pipelines/{pipeline}', 'Remove a pipeline, and end its tokens', {
    params: pipelineParams,
    query: planQuery,
    reply: planned(pipelineRemovalSchema),
  }),
  signInPipeline: call('POST /sign-in/pipeline', "Exchange a CI job's OIDC token for one that lasts an hour", {
    anonymous: true,
    body: pipelineSignInRequest,
    reply: pipelineTokenSchema,
  }),
} satisfies Calls;
