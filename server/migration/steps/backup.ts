import { GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { goalOf } from '@/lib/jobs/journal';
import { readBackup, type Backup } from '@/lib/migration/backup';
import { tenantsOf } from '@/lib/migration/checks/destinations';
import { effectsOf } from '@/lib/migration/effects';
import { journalRef, plannedTotal } from '@/lib/migration/journal';
import { idOf, isControlPlane, portable } from '@/lib/migration/layout';
import type { Plan } from '@/lib/migration/plan';
import { trialsOf, untried, type Rehearsal } from '@/lib/migration/rehearsal';
import { verify } from '@/lib/migration/verify';
import { isShownBy } from '@/lib/plan/plan';
import { listSome } from '@/lib/text';
import { refusal, requireNoBlockers } from '../errors';
import { homesAskedFor, planFor, refusalToCreate, type MigrationRequest, type Proposal } from '../propose';
import { clusterIdentity, listAll, listIn, readCrds, readKubeconfigSecrets, readNamespaces } from '../reads';
import type { Run } from '../run';
import { readAdmissionVersion, scanDependents } from '../scan';
import { readBlob, storeBackup, writeBlob } from '../storage';
import { takeSurvey } from '../survey';
import { readClaims } from './claims';

/** Makes the slow checks while others can still write, so that under the freeze only what has changed is tried again. */
export async function rehearse(run: Run): Promise<void> {
  // The freeze of an earlier run may exempt another admin, and would then refuse these dry runs.
  if (run.backup || (await run.freeze.isOn())) return;
  const { survey, plan } = await planAgain(run);
  run.rehearsal = { ...(await tryCreates(run, plan)), secretBytes: survey.secretBytes };
}

/** The last step that changes no object. With a backup already taken, it checks that this still holds everything. */
export async function backUp(run: Run): Promise<void> {
  const { client, journal } = run;
  if (run.backup) {
    run.requireNoDrift(await run.readConcerned());
  } else {
    const proposal = await planAgain(run);
    const { plan } = proposal;
    for (const step of journal.steps) if (step.state === 'pending') step.total = plannedTotal(step.name, plan);
    await tryCreates(run, plan);
    const ref = await storeBackup(client, journal.id, await backupOf(run, proposal));
    // What was read back is what the run goes on with, exactly as a resume would.
    run.backup = readBackup(await readBlob(client, ref));
    journal.backup = ref;
  }
  journal.standing = 'between';
  // An earlier report would go on calling objects intact that are about to be changed.
  journal.report = undefined;
  await run.save();
}

async function planAgain({ client, journal, admin, rehearsal }: Run): Promise<Proposal> {
  if (!journal.request) throw refusal('The journal has lost its request.');
  const request = JSON.parse(await readBlob(client, journal.request)) as MigrationRequest;
  const survey = await takeSurvey(client, journal.kind, admin.naming, {
    homes: homesAskedFor(request),
    secretBytes: rehearsal?.secretBytes,
  });
  // The first step watched the operator's Lease expire, which is better evidence than its timestamp.
  const plan = planFor({ ...survey, operatorLeases: [] }, { ...request, acknowledge: journal.acknowledged });
  if (plan.fingerprint !== request.fingerprint) throw refusal('Objects have changed since the plan was made.');
  requireNoBlockers(plan);
  if (request.confirm !== undefined && !isShownBy(request.confirm, effectsOf(survey, plan)))
    throw refusal('It would now do something that its plan did not show. Review the plan again.');
  return { survey, plan };
}

/**
 * A schema or an admission webhook may have become stricter since an object was stored, and would refuse it once the
 * original has gone with its CRD.
 */
async function tryCreates(run: Run, plan: Plan): Promise<Rehearsal> {
  const trials = trialsOf(plan);
  // The rules are read first, so that one which changes during the dry runs counts as changed afterwards.
  const rehearsal = { trials, admission: trials.length > 0 ? await readAdmissionVersion(run.client) : undefined };
  await run.each(untried(rehearsal, run.rehearsal), async (trial) => {
    const why = await refusalToCreate(run.client, trial);
    if (why) throw refusal(`${idOf(trial)} could not be created again: ${why}.`);
  });
  return rehearsal;
}

async function backupOf({ client, journal }: Run, { survey, plan }: Proposal): Promise<Backup> {
  const { from, to } = plan;
  const refs = from.objects.filter(isControlPlane).flatMap(({ metadata, status }) => {
    const { name, namespace = metadata.namespace } = status?.kubeconfigSecretRef ?? {};
    return name && namespace ? { metadata: { namespace, name } } : [];
  });
  const secrets = (await readKubeconfigSecrets(client, refs)).map((secret) => portable(secret));
  const homes = new Set(secrets.map(({ metadata }) => metadata.namespace));
  const managementNamespaces = (await readNamespaces(client))
    .filter(({ metadata }) => homes.has(metadata.name))
    .map((namespace) => portable(namespace));
  const { id, kind, operator } = journal;
  const origin = { id, kind, takenAt: new Date().toISOString(), cluster: await clusterIdentity(client) };
  return { ...origin, tenants: tenantsOf(survey, plan), operator, from, to, secrets, managementNamespaces };
}

/** A difference stops the run with the freeze still on, so that either a resume or a rollback can put it right. */
export async function verifyResult(run: Run): Promise<void> {
  const { client, journal, transition } = run;
  const { secrets } = transition;
  const objects = await Promise.all([
    readCrds(client),
    run.readConcerned(),
    listIn(client, HTTP_ROUTES, run.homes),
    listAll(client, GRANTS),
    readKubeconfigSecrets(client, secrets),
  ]);
  const report = verify(transition, secrets, {
    objects: objects.flat(),
    dependents: transition.to.ownerships.length > 0 ? (await scanDependents(client, run.homes)).found : [],
    claims: (await readClaims(client)).claims,
    frozen: journal.kind === 'scope',
  });
  journal.report = await writeBlob(client, `${journalRef(journal.id).name}-report`, JSON.stringify(report));

  const failures = report.comparisons.flatMap(({ kind, problems, ...metadata }) =>
    problems.map((problem) => `${idOf({ kind, metadata })} ${problem}`),
  );
  if (failures.length > 0) throw refusal(`The result differs from the backup: ${listSome(failures)}.`);
  journal.standing = goalOf(journal);
  await run.save();
}
