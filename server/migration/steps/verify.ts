import { GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { goalOf } from '@/lib/jobs/journal';
import { journalRef } from '@/lib/migration/journal';
import { idOf } from '@/lib/migration/layout';
import { verify } from '@/lib/migration/verify';
import { listSome } from '@/lib/text';
import { writeBlob } from '../blobs';
import { refusal } from '../errors';
import { listAll, readCrds, readKubeconfigSecrets } from '../reads';
import type { Run } from '../run';
import { scanDependents } from '../scan';
import { readClaims } from './claims';

/** A difference stops the run with the freeze still on, so that either a resume or a rollback can put it right. */
export async function verifyResult(run: Run): Promise<void> {
  const { client, journal, transition } = run;
  const { secrets } = transition;
  const objects = await Promise.all([
    readCrds(client),
    run.readConcerned(),
    listAll(client, HTTP_ROUTES),
    listAll(client, GRANTS),
    readKubeconfigSecrets(client, secrets),
  ]);
  const report = verify(transition, secrets, {
    objects: objects.flat(),
    dependents: transition.to.ownerships.length > 0 ? (await scanDependents(client)).found : [],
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
