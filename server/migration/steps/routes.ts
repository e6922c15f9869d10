import { grantsFor } from '@/lib/endpoints/managed';
import { dropImpersonation, isAsSaved } from '@/lib/gateway/impersonation';
import { GRANTS, HTTP_ROUTES, type HttpRoute } from '@/lib/gateway/kinds';
import { isReportedServing } from '@/lib/gateway/status';
import { edits } from '@/lib/migration/compare';
import { byId, idOf, without } from '@/lib/migration/layout';
import { listSome } from '@/lib/text';
import { ignoring } from '../../kube/errors';
import { changedMeanwhile } from '../errors';
import { listIn } from '../reads';
import type { Run } from '../run';

const ACCEPTED_WITHIN_MS = 30_000;
const POLL_MS = 500;

/** The older of two routes for a hostname takes its traffic, so the new one can wait beside it until it works. */
export async function moveRoutes(run: Run): Promise<void> {
  const { client } = run;
  const { from, to } = run.transition;
  if (to.routes.length === 0) return;

  const present = byId(await listIn(client, HTTP_ROUTES, run.homes));
  await run.each(to.routes, async (route) => {
    const found = present.get(idOf(route));
    if (!found) await client.create(HTTP_ROUTES, route).catch(ignoring(409));
    else if (!isAsSaved(found, route)) throw changedMeanwhile([`${idOf(route)} was changed`]);
  });
  // After the routes, since Planedeck removes a grant that no route needs.
  await run.each(to.grants, (grant) => client.create(GRANTS, grant).catch(ignoring(409)), { counted: false });

  const { replaced, waiting } = await awaitReplacements(run);
  // No freeze covers routes, so one may have been edited since it was copied.
  const saved = byId(from.routes);
  const edited = replaced.filter(
    (route) => edits(dropImpersonation(saved.get(idOf(route)) ?? route), dropImpersonation(route)).length > 0,
  );
  if (edited.length > 0) throw changedMeanwhile(edited.map((route) => `${idOf(route)} was changed`));
  await run.each(
    replaced,
    ({ metadata: { namespace, name, uid } }) => client.delete(HTTP_ROUTES, { namespace, name, uid }),
    { counted: false },
  );
  if (waiting.length > 0) {
    run.note(
      `The gateway has not accepted the replacements of ${listSome(waiting.map(idOf))}. They were kept: delete them once it has.`,
    );
  }

  // A grant is for the routes of one namespace.
  const needed = (await listIn(client, HTTP_ROUTES, run.homes)).flatMap(grantsFor);
  await run.each(without(from.grants, needed), ({ metadata }) => client.delete(GRANTS, metadata), { counted: false });
}

async function awaitReplacements(run: Run): Promise<Record<'replaced' | 'waiting', HttpRoute[]>> {
  const { from, to } = run.transition;
  // Each route has one replacement, at the same index.
  const pairs = from.routes.map((route, index) => [idOf(route), idOf(to.routes[index] ?? route)] as const);
  let [replaced, waiting]: [HttpRoute[], HttpRoute[]] = [[], []];
  const areAllReplaced = async (): Promise<boolean> => {
    const live = byId(await listIn(run.client, HTTP_ROUTES, run.homes));
    [replaced, waiting] = [[], []];
    for (const [oldId, newId] of pairs) {
      const [old, replacement] = [live.get(oldId), live.get(newId)];
      if (!old || oldId === newId) continue;
      (replacement && (isReportedServing(replacement) || !isReportedServing(old)) ? replaced : waiting).push(old);
    }
    return waiting.length === 0;
  };
  await run.waitFor(areAllReplaced, ACCEPTED_WITHIN_MS, POLL_MS);
  return { replaced, waiting };
}
