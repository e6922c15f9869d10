import { messageOf } from '@/lib/errors';
import { HTTP_ROUTES } from '@/lib/gateway/kinds';
import type { KubeObject } from '@/lib/kube/object';
import type { Resource } from '@/lib/kube/resources';
import type { PlanIssues } from '@/lib/migration/api';
import { idOf, isRoute, resourceOf, without, type Transition } from '@/lib/migration/layout';
import type { Survey } from '@/lib/migration/survey';
import type { KubeClient } from '../kube/client';
import { isKubeError } from '../kube/errors';
import { mapAtOnce } from '../process/timing';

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
