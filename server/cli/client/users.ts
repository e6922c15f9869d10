import { pipelineKey, pipelineOfUser } from '@/lib/rbac/pipelines';

/** A pipeline goes by the name that its owner gave it, as on the pages. JSON keeps the name of its service account. */
export function describeUser(user: string): string {
  const pipeline = pipelineOfUser(user);
  return pipeline ? `the pipeline ${pipelineKey(pipeline)}` : user;
}
