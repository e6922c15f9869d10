import type { Effect } from '../plan/api';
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
