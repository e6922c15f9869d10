import { z } from 'zod';
import { jsonFormat } from '../state';

export const MOST_PIPELINES = 20;
/** For each tenant, the runs whose tokens have not expired. */
export const MOST_RUNS = 500;

/** Its role is not here, because only its RoleBindings say that. */
export const pipelineSchema = z.object({
  name: z.string(),
  id: z.string(),
  issuer: z.string(),
  // Without a claim it would let in every job of its issuer.
  claims: z.record(z.string(), z.string()).refine((claims) => Object.keys(claims).length > 0),
  createdBy: z.string(),
  createdAt: z.string(),
});
export type Pipeline = z.infer<typeof pipelineSchema>;

const tenantPipelinesSchema = z.object({ tenant: z.string(), items: z.array(pipelineSchema) });
export type TenantPipelines = z.infer<typeof tenantPipelinesSchema>;

/** Its id is the UID of the tenant's namespace, so whoever next has that name gets none of them. */
export const PIPELINES_FORMAT = jsonFormat({ record: 'pipelines', version: '1' }, 'pipelines', tenantPipelinesSchema);
