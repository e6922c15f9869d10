import { messageOf } from '@/lib/errors';
import { NAMESPACES } from '@/lib/kube/resources';
import { readBackup, writeBackup, type Backup } from '@/lib/migration/backup';
import { backupPrefix } from '@/lib/migration/journal';
import { idOf, isControlPlane, portable, resourceOf, without } from '@/lib/migration/layout';
import type { Plan } from '@/lib/migration/plan';
import { plannedTotal } from '@/lib/migration/steps';
import { ignoring, isKubeError } from '../../kube/errors';
import { readBlob, writeBlob } from '../blobs';
import { requireNoDrift } from '../drift';
import { refusal, requireNoBlockers } from '../errors';
import { clusterIdentity, listAll, readKubeconfigSecrets } from '../reads';
import { planFor, type MigrationRequest } from '../request';
import type { Run } from '../run';
import { takeSurvey } from '../survey';

/** The last step that changes no object. With a backup already taken, it checks that this still holds everything. */
export async function backUp(run: Run): Promise<void> {
  const { client, journal } = run;
  if (run.backup) {
    await requireNoDrift(run);
  } else {
    const plan = await planAgain(run);
    for (const step of journal.steps) if (step.state === 'pending') step.total = plannedTotal(step.name, plan);
    await rehearse(run, plan);
    const ref = await writeBlob(client, backupPrefix(journal.id), writeBackup(await backupOf(run, plan)));
    // What was read back is what the run goes on with, exactly as a resume would.
    run.backup = readBackup(await readBlob(client, ref));
    journal.backup = ref;
  }
  journal.standing = 'between';
  await run.save();
}

async function planAgain({ client, journal, admin }: Run): Promise<Plan> {
  if (!journal.request) throw refusal('The journal has lost its request.');
  const request = JSON.parse(await readBlob(client, journal.request)) as MigrationRequest;
  const survey = await takeSurvey(client, journal.kind, admin.naming);
  // The first step watched the operator's Lease expire, which is better evidence than its timestamp.
  const plan = planFor({ ...survey, operatorLeases: [] }, { ...request, acknowledge: journal.acknowledged });
  if (plan.fingerprint !== request.fingerprint) throw refusal('Objects have changed since the plan was made.');
  requireNoBlockers(plan);
  return plan;
}

/**
 * A schema or an admission webhook may have become stricter since an object was stored, and would refuse it once the
 * original has gone with its CRD. A dry run gets as far as "already exists" only if neither objects.
 */
async function rehearse(run: Run, { from, to }: Plan): Promise<void> {
  const swapped = new Set(from.crds.filter(({ spec }) => spec.scope === 'Cluster').map(({ spec }) => spec.names.kind));
  const arriving = without(to.objects, from.objects).filter(({ kind = '' }) => swapped.has(kind));
  await run.each(arriving, async (object) => {
    const trial = { ...object, metadata: { ...object.metadata, namespace: undefined } };
    try {
      await run.client.create(resourceOf(trial), trial, { dryRun: true }).catch(ignoring(409));
    } catch (error) {
      if (!isKubeError(error, 400, 403, 422)) throw error;
      throw refusal(`${idOf(trial)} could not be created again: ${messageOf(error)}.`);
    }
  });
}

async function backupOf({ client, journal }: Run, { from, to }: Plan): Promise<Backup> {
  const refs = from.objects.filter(isControlPlane).flatMap(({ metadata, status }) => {
    const { name, namespace = metadata.namespace } = status?.kubeconfigSecretRef ?? {};
    return name && namespace ? { metadata: { namespace, name } } : [];
  });
  const secrets = (await readKubeconfigSecrets(client, refs)).map((secret) => portable(secret));
  const homes = new Set(secrets.map(({ metadata }) => metadata.namespace));
  const managementNamespaces = (await listAll(client, NAMESPACES, { metadataOnly: true }))
    .filter(({ metadata }) => homes.has(metadata.name))
    .map((namespace) => portable(namespace));
  const { id, kind, operator } = journal;
  const origin = { id, kind, takenAt: new Date().toISOString(), cluster: await clusterIdentity(client) };
  return { ...origin, operator, from, to, secrets, managementNamespaces };
}
