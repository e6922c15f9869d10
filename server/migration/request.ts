import { planScopeChange, type Plan } from '@/lib/migration/plan';
import { planMove } from '@/lib/migration/plan-move';
import type { MoveBody, ScopeBody } from '@/lib/migration/requests';
import type { Survey } from '@/lib/migration/survey';
import type { PlanQuery } from '@/lib/plan/api';
import { jobsInTheWay } from './other-jobs';
import { rehearsed } from './rehearse';
import type { Admin } from './run';
import { takeSurvey } from './survey';

export type MigrationRequest = (({ kind: 'scope' } & ScopeBody) | ({ kind: 'move' } & MoveBody)) & PlanQuery;

export interface Proposal {
  survey: Survey;
  plan: Plan;
}

/** Plans against the cluster as it is now, and writes nothing. */
export async function propose({ client, naming }: Admin, request: MigrationRequest): Promise<Proposal> {
  const survey = await takeSurvey(client, request.kind, naming);
  const plan = (each: Survey): Plan => planFor(each, request);
  const planned = request.kind === 'move' ? await rehearsed(client, survey, plan, (made) => made) : plan(survey);
  const busy = survey.denials.length > 0 ? [] : await jobsInTheWay(client, planned);
  return { survey, plan: { ...planned, blockers: [...planned.blockers, ...busy] } };
}

export function planFor(survey: Survey, request: MigrationRequest): Plan {
  return request.kind === 'scope' ? planScopeChange(survey, request) : planMove(survey, request);
}
