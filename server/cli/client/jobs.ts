import { AppError } from '@/lib/errors';
import { subjectOf } from '@/lib/jobs/words';
import { confirm, note, print, table } from '../output';
import { connectToPlanedeck, type ClientOptions } from './connection';

export async function listJobs(options: ClientOptions): Promise<void> {
  const { items: all } = await (await connectToPlanedeck(options)).call('GET /jobs', {});
  const items = all.filter(({ namespace }) => !options.namespace || namespace === options.namespace);
  if (items.length === 0 && !options.output) return note('There is no unfinished job that you may cancel.');
  const rows = items.map((job) => [job.id, job.kind, job.state, subjectOf(job), job.startedAt, job.user ?? '']);
  print(options.output, { items }, table([['ID', 'KIND', 'STATE', 'ACTS ON', 'STARTED', 'USER'], ...rows]));
}

export async function cancel(id: string, options: ClientOptions & { yes?: boolean }): Promise<void> {
  const connection = await connectToPlanedeck(options);
  const job = (await connection.call('GET /jobs', {})).items.find((each) => each.id === id);
  if (job && options.namespace && job.namespace !== options.namespace)
    throw new AppError('Conflict', `The job ${id} is not in the namespace ${options.namespace}. It was not cancelled.`);
  if (job && process.stdin.isTTY) await confirm(`${job.ifCancelled} Cancel the ${job.kind} ${id}?`, options.yes);
  const cancelled = await connection.call('DELETE /jobs/{id}', { params: { id } });
  const state = job?.state === 'Interrupted' ? 'had already stopped' : 'has stopped';
  print(options.output, cancelled, `The ${cancelled.kind} ${id} ${state}. ${cancelled.outcome}`);
}
