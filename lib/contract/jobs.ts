import { z } from 'zod';
import {
  bulkJobSchema,
  bulkParams,
  bulkPreviewRequest,
  bulkPreviewSchema,
  bulkRequest,
  selectionRequest,
  selectionSchema,
} from '../bulk/api';
import { cancelledJobSchema, jobParams, jobSchema } from '../jobs/api';
import { planQuery } from '../plan/api';
import { listOf } from '../schemas/replies';
import { call, callsWith, type Calls } from './call';

export const JOB_CALLS = {
  listJobs: call('GET /jobs', 'The unfinished jobs of every kind that the caller may cancel', {
    follows: 'nothing',
    reply: listOf('JobList', jobSchema),
  }),
  cancelJob: call('DELETE /jobs/{id}', 'Cancel a job, and wait until it has stopped', {
    params: jobParams,
    reply: cancelledJobSchema,
  }),
} satisfies Calls;

const bulkCall = callsWith(bulkParams);

export const BULK_CALLS = {
  selectControlPlanes: call('POST /bulk-selections', 'Which control planes a filter matches now, for a bulk change', {
    body: selectionRequest,
    follows: 'control-planes',
    reply: selectionSchema,
  }),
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
  getBulkChange: bulkCall('GET /bulk-changes/{id}', 'A job, with the result of each row', {
    follows: 'nothing',
    reply: bulkJobSchema,
  }),
  resumeBulkChange: bulkCall('POST /bulk-changes/{id}/resume', 'Resume an interrupted job', {
    status: 202,
    reply: bulkJobSchema,
  }),
  abandonBulkChange: bulkCall(
    'POST /bulk-changes/{id}/abandon',
    'End a running or interrupted job, and leave its waiting rows alone',
    {
      reply: bulkJobSchema,
    },
  ),
} satisfies Calls;
