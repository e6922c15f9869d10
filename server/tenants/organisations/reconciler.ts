import { isDeepStrictEqual } from 'node:util';
import { AppError } from '@/lib/errors';
import { UPDATE_ROLES } from '@/lib/install/roles';
import { Index } from '@/lib/kube/store';
import { declaredTenants } from '@/lib/tenants/declared';
import { ORGANISATIONS, type Organisation } from '@/lib/tenants/organisation';
import { statusOf, type Progress } from '@/lib/organisations/status';
import { tenantPermission } from '@/lib/tenants/kinds';
import type { Context } from '../../cluster/cluster';
import type { Manager } from '../../cluster/manager';
import { seenIn } from '../../cluster/seen';
import { ignoring } from '../../kube/errors';
import { observe } from '../../kube/observe';
import { WorkQueue } from '../../kube/queue';
import { openTree } from '../change';
import { Tenants } from '../tenants';
import { OrganisationSync } from './sync';

const ORGANISATIONS_AT_ONCE = 8;
const RECHECK_MS = 1_000;
/** A refused quota may fit once a control plane has gone, which is no change to the tree. */
const RETRY_FAULTS_MS = 30_000;

/** Has the leader keep the tree as the Organisation objects declare it. An object that goes leaves everything in place. */
export function reconcileOrganisations(manager: Manager, system: Context, { watch }: Tenants): void {
  const { forest, changes } = watch;

  async function reconcile(name: string, signal: AbortSignal): Promise<number | void> {
    const organisation = forest.organisations.get({ name });
    if (!organisation || organisation.metadata.deletionTimestamp) return;
    if (!watch.organisations.isCurrent || (watch.refusal() && forest.stored.isReadable)) return RECHECK_MS;

    const progress = await apply(organisation, signal);
    // The newer object that overtook this one is in the queue already.
    if (!progress) return;
    const status = statusOf(organisation, progress, new Date());
    if (!isDeepStrictEqual(status, organisation.status)) {
      const patch = { metadata: { uid: organisation.metadata.uid }, status };
      const written = await manager.service
        .patch(ORGANISATIONS, { name }, patch, { subresource: 'status' })
        .catch(ignoring(404));
      if (written) await seenIn(forest.organisations, written);
    }
    if (progress.faults.length > 0) return RETRY_FAULTS_MS;
    if (progress.pending.length > 0) return RECHECK_MS;
  }

  async function apply(organisation: Organisation, signal: AbortSignal): Promise<Progress | undefined> {
    const wanted = tenantPermission('update');
    const refusal = (await system.actor.can(wanted))
      ? (system.cluster.writeRefusal ?? watch.refusal())
      : new AppError('Forbidden', `Planedeck's own roles are too old for  ${UPDATE_ROLES}`);
    if (refusal) return { faults: [refusal], pending: [] };
    const opened = await openTree(system, wanted);
    return new OrganisationSync({ ...opened, signal }, organisation).run();
  }

  const byTenant = new Index(forest.organisations, (organisation) => [...declaredTenants(organisation).keys()]);
  manager.lead((signal) => {
    const queue = new WorkQueue('applying an Organisation', (name) => reconcile(name, signal), {
      signal,
      concurrency: ORGANISATIONS_AT_ONCE,
    });
    observe(forest.organisations, signal, ({ metadata }) => queue.add(metadata.name));
    changes.add((namespace) => byTenant.get(namespace).forEach(({ metadata }) => queue.add(metadata.name)), signal);
  });
}
