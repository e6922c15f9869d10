import type { Subject } from '../kube/core';
import type { Effect } from '../plan/api';
import { pipelineKey } from '../rbac/pipelines';
import { subjectKey } from '../rbac/subjects';
import type { Pipeline } from './record';
import { describeClaims } from './rule';

export const describeJobs = ({ issuer, claims }: Pick<Pipeline, 'issuer' | 'claims'>): string =>
  `every job from ${issuer} with ${describeClaims(claims)}`;

/** For a pipeline that a relink or a recovery brings back. Its role comes back with its binding. */
export function returnEffect(tenant: string, pipeline: Pipeline): Effect {
  return {
    type: 'access-gained',
    what: 'tenant',
    name: tenant,
    pin: pipeline.id,
    who: { kind: 'Pipeline', namespace: tenant, name: pipeline.name },
    access: 'sign-in access',
    note: `That is ${describeJobs(pipeline)}.`,
  };
}

/** For the plan of taking a member's role away: the pipelines that they added, which stay. */
export function keptPipelineEffects(tenant: string, pipelines: Pipeline[], member: Subject): Effect[] {
  const note =
    "A pipeline that they added goes on letting its repository's jobs sign in. If they still control that repository, remove the pipeline too.";
  return pipelines
    .filter(({ createdBy }) => subjectKey({ kind: 'User', name: createdBy }) === subjectKey(member))
    .map(({ name, id }) => ({ type: 'kept', what: 'pipeline', name: pipelineKey({ tenant, name }), pin: id, note }));
}
