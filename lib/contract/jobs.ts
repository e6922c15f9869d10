import { cancelledJobSchema, jobParams, jobSchema } from '../jobs/api';
import { listOf } from '../schemas/replies';
import { call, type Calls } from './call';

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
