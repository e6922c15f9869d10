import { z } from 'zod';
import { bulkJobSchema, bulkParams, bulkPreviewRequest, bulkPreviewSchema, bulkRequest } from '../bulk/api';
import { planQuery } from '../plan/api';
import { listOf } from '../schemas/replies';
import { call, type Calls } from './call';

export const BULK_CALLS = {
  previewBulkChange: call('POST /bulk-previews', 'What a change to many control planes would do', {
    body: bulkPreviewRequest,
    follows: 'nothing',
    reply: bulkPreviewSchema,
  }),
  startBulkChange: call('POST /bulk-changes', 'Change the control planes of a preview, as a job', {
    body: bulkRequest,
    query: planQuery.pick({ confirm: true }),
    status: 202,
    reply: bulkJobSchema,
  }),
  listBulkChanges: call('GET /bulk-changes', "The caller's latest jobs", {
    query: z.object({ limit: z.coerce.number().int().min(1).optional() }),
    follows: 'nothing',
    reply: listOf('BulkJobList', bulkJobSchema),
  }),
  getBulkChange: call('GET /bulk-changes/{id}', 'A job, with the result of each row', {
    params: bulkParams,
    follows: 'nothing',
    reply: bulkJobSchema,
  }),
  resumeBulkChange: call('POST /bulk-changes/{id}/resume', 'Resume an interrupted job', {
    params: bulkParams,
    status: 202,
    reply: bulkJobSchema,
  }),
  abandonBulkChange: call(
    'POST /bulk-changes/{id}/abandon',
    'End a running or interrupted job, and leave its waiting rows alone',
    {
      params: bulkParams,
      reply: bulkJobSchema,
    },
  ),
} satisfies Calls;
