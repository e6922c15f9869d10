import { HTTP_ROUTES } from '@/lib/gateway/kinds';
import { goalOf } from '@/lib/jobs/journal';
import type { KubeObject } from '@/lib/kube/object';
import type { Resource } from '@/lib/kube/resources';
import { type Backup } from '@/lib/migration/backup';
import { effectsOf } from '@/lib/migration/effects';
import { issue } from '@/lib/migration/issue';
import { type Journal } from '@/lib/migration/journal';
import { byId, idOf, isRoute, portable, resourceOf, turned, without } from '@/lib/migration/layout';
import { isUnderWay, isUnfinished } from '@/lib/migration/phase';
import type { Revision } from '@/lib/migration/plan';
import { planFromHalfway } from '@/lib/migration/plan-halfway';
import { planRollback } from '@/lib/migration/plan-rollback';
import type { Survey } from '@/lib/migration/survey';
import type { Effect } from '@/lib/plan/api';
import { PROCEDURES } from './procedures';
import { jobsInTheWay, rehearsed } from './propose';
import { homesOf, isProbe, readKubeconfigSecrets } from './reads';
import type { Admin } from './run';
import { storeBackup } from './storage';
import { takeSurvey } from './survey';

export type Revised = Revision & { effects: Effect[] };

/**
 * Plans the rest of a run, in the journal's direction, from the cluster as it is now. It writes nothing. There is
 * nothing to plan if no backup was taken, or if the objects are already where they belong.
 */
export async function revise(admin: Admin, journal: Journal, backup: Backup | undefined): Promise<Revised | undefined> {
  if (!backup || journal.standing === goalOf(journal)) return undefined;
  const { client, naming } = admin;
  const taken = await takeSurvey(client, journal.kind, naming, { homes: homesOf(backup) });
  const survey = { ...taken, objects: taken.objects.filter((object) => !isProbe(object)) };
  const plan = (each: Survey): Revision => planFor(each, journal, backup);
  const revision =
    journal.kind === 'move' ? await rehearsed(client, survey, plan, (made) => made.transition) : plan(survey);
  const held = journal.kind === 'move' && isUnfinished(journal) ? [...(journal.from ?? []), journal.to ?? ''] : [];
  // A migration that is under way has held its paths all along, so the jobs that wait for it are not in its way.
  const busy = isUnderWay(journal) && !journal.restored ? [] : await jobsInTheWay(client, revision.transition);
  return {
    ...revision,
    blockers: [...revision.blockers, ...busy],
    effects: effectsOf(survey, { ...revision.transition, ...revision, held }),
  };
}

function planFor(survey: Survey, journal: Journal, backup: Backup): Revision {
  const { kind, direction, standing, restored, acknowledged } = journal;
  const procedure = PROCEDURES[kind];
  // A restore from a file also brings back what has gone, as a run that stopped halfway does.
  const hasGaps = restored && without(backup.to.objects, survey.objects).length > 0;
  if (standing === 'after' && !hasGaps) return planRollback(survey, backup, acknowledged);

  const transition = direction === 'forward' ? backup : turned(backup);
  const revision = planFromHalfway(survey, transition, procedure.pinsPolicy && standing !== 'after', acknowledged);
  // An interrupted run looks for these itself, once it has stopped the operator and frozen writes again.
  const concerned = direction === 'back' || journal.abandoned ? procedure.concerned(survey.objects, transition) : [];
  const made = issue('AlreadyExists', without(concerned, [...backup.from.objects, ...backup.to.objects]).map(idOf), {
    message: 'These were made after the backup was taken, and would be lost.',
    remedy: 'Delete them. If writes are blocked, abandon the migration first, and come back to it afterwards.',
  });
  return { ...revision, blockers: [...revision.blockers, ...made] };
}

/** Stores a revision as the backup that the run goes on with, and returns that. The caller then saves the journal. */
export async function adopt({ client }: Admin, journal: Journal, { transition, patches }: Revision): Promise<Backup> {
  for (const { object, patch } of patches) {
    const resource: Resource = isRoute(object) ? HTTP_ROUTES : resourceOf(object);
    await client.patch(resource, object.metadata, withUid(patch, object));
  }
  // The operator rewrites a kubeconfig whose Endpoint has changed, and the result is compared with these.
  const current = byId(await readKubeconfigSecrets(client, transition.secrets));
  const secrets = transition.secrets.map((secret) => portable(current.get(idOf(secret)) ?? secret));
  const backup = { ...(journal.direction === 'forward' ? transition : turned(transition)), secrets };
  journal.backup = await storeBackup(client, journal.id, backup);
  return backup;
}

/** With a UID, a patch cannot land on a namesake that was made meanwhile. */
function withUid(patch: { metadata?: object }, { metadata: { uid } }: KubeObject): object {
  return { ...patch, metadata: { ...patch.metadata, uid } };
}
