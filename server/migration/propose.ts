import { messageOf } from '@/lib/errors';
import { HTTP_ROUTES } from '@/lib/gateway/kinds';
import type { KubeObject } from '@/lib/kube/object';
import { CONFIG_MAPS, type Resource } from '@/lib/kube/resources';
import type { Issue, PlanIssues } from '@/lib/migration/api';
import { jobIssues } from '@/lib/migration/checks/objects';
import { idOf, isRoute, resourceOf, without, type Transition } from '@/lib/migration/layout';
import { planScopeChange, type Plan } from '@/lib/migration/plan';
import { planMove } from '@/lib/migration/plan-move';
import type { MoveBody, ScopeBody } from '@/lib/migration/requests';
import type { Survey } from '@/lib/migration/survey';
import type { PlanQuery } from '@/lib/plan/api';
import { phaseOf, RESTORE_FORMAT } from '@/lib/snapshots/journal';
import { readRecord, recordsOf } from '@/lib/state';
import { lockHolders } from '../cluster/jobs/supervisor';
import type { KubeClient } from '../kube/client';
import { isKubeError } from '../kube/errors';
import { mapAtOnce } from '../process/timing';
import { fewHomes, listAll, type Homes } from './reads';
import type { Admin } from './run';
import { takeSurvey } from './survey';

export type MigrationRequest = (({ kind: 'scope' } & ScopeBody) | ({ kind: 'move' } & MoveBody)) & PlanQuery;

export interface Proposal {
  survey: Survey;
  plan: Plan;
}

/** Plans against the cluster as it is now, and writes nothing. */
export async function propose({ client, naming, cached }: Admin, request: MigrationRequest): Promise<Proposal> {
  // The run's first step plans again without the cache.
  const survey = await takeSurvey(client, request.kind, naming, { homes: homesAskedFor(request), cached: cached?.() });
  const plan = (each: Survey): Plan => planFor(each, request);
  const planned = request.kind === 'move' ? await rehearsed(client, survey, plan, (made) => made) : plan(survey);
  const busy = survey.denials.length > 0 ? [] : await jobsInTheWay(client, planned);
  return { survey, plan: { ...planned, blockers: [...planned.blockers, ...busy] } };
}

export function homesAskedFor(request: MigrationRequest): Homes {
  if (request.kind === 'scope') return undefined;
  return fewHomes([request.namespace, ...request.controlPlanes.map(({ namespace }) => namespace)]);
}

export function planFor(survey: Survey, request: MigrationRequest): Plan {
  return request.kind === 'scope' ? planScopeChange(survey, request) : planMove(survey, request);
}

const TRIALS_AT_ONCE = 16;

/** Why the API server would refuse to create an object. A dry run gets as far as "already exists" only if it would not. */
export async function refusalToCreate(client: KubeClient, object: KubeObject): Promise<string | undefined> {
  const resource: Resource = isRoute(object) ? HTTP_ROUTES : resourceOf(object);
  try {
    await client.create(resource, object, { dryRun: true });
  } catch (error) {
    // The run itself creates a missing namespace, and counts a quota's usage. The plan has already counted the room.
    if (isKubeError(error, 404, 409) || /(status unknown for|exceeded) quota/.test(messageOf(error))) return undefined;
    if (!isKubeError(error, 400, 403, 422)) throw error;
    return messageOf(error);
  }
}

/** Plans a move, and if nothing else blocks it tries each create, since only the API server knows its admission policies. */
export async function rehearsed<Plan extends PlanIssues>(
  client: KubeClient,
  survey: Survey,
  plan: (survey: Survey) => Plan,
  transitionOf: (plan: Plan) => Transition,
): Promise<Plan> {
  const first = plan(survey);
  if (!client.canWrite || first.blockers.some(({ acknowledgeable }) => !acknowledgeable)) return first;
  const { objects, routes } = transitionOf(first).to;
  const refusedCreates: string[] = [];
  const arriving = without<KubeObject>([...objects, ...routes], [...survey.objects, ...survey.routes]);
  await mapAtOnce(TRIALS_AT_ONCE, arriving, async (object) => {
    const why = await refusalToCreate(client, object);
    if (why) refusedCreates.push(`${idOf(object)}: ${why}`);
  });
  return refusedCreates.length > 0 ? plan({ ...survey, refusedCreates }) : first;
}

export function pathsOf({ from, to }: Transition): string[] {
  return [...new Set([...from.claims, ...to.claims].map(({ path }) => path))];
}

/**
 * A blocker that names the jobs on a migration's control planes. A restore counts even while it holds no lock, since
 * it may be half written and waiting for the next leader.
 */
export async function jobsInTheWay(client: KubeClient, transition: Transition): Promise<Issue[]> {
  const restores = (await listAll(client, CONFIG_MAPS, recordsOf(RESTORE_FORMAT)))
    .flatMap((record) => readRecord(RESTORE_FORMAT, record) ?? [])
    .filter((journal) => phaseOf(journal) === 'Running');
  const jobs = [...restores, ...(await lockHolders(client)).map(([job]) => job)];
  return jobIssues(jobs, pathsOf(transition));
}
