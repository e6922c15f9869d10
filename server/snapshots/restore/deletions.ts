import { servicesAskedBy } from '@/lib/controllers/rules';
import type { Ref } from '@/lib/kube/object';
import { CONFIG_MAPS, NAMESPACES, qualifiedName, resourcePath, type Resource } from '@/lib/kube/resources';
import { CONTROLLERS_PROBE, CRD_TYPE } from '@/lib/snapshots/contents';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import { valueAt } from '@/lib/snapshots/values';
import { ignoring } from '../../kube/errors';
import type { Running } from '../job';
import type { Requests } from './requests';

/** A namespace controller waits five seconds before it first looks, and a busy one says nothing for much longer. */
const CONTROLLER_SHOWS_MS = { ifNoneRuns: 7_000, ifOneRuns: 45_000 };
const PROBE_MS = 2_000;
const CONTAINER_GOES_MS = 60_000;
const OBJECT_GOES_MS = 5_000;

/** Deletes objects, and sees deletions through whether or not controllers run. */
export class Deletions {
  private probed?: Promise<boolean>;
  private patientUntil?: number;

  constructor(
    private readonly job: Running<RestoreJournal>,
    private readonly requests: Requests,
  ) {}

  /** Resolves to whether a finalizer holds it. Another object that has taken its name makes it fail with 409. */
  async remove(type: Resource, { uid, ...ref }: Ref & { uid: string }): Promise<boolean> {
    // A Job would otherwise orphan its pods, behind a finalizer that only a garbage collector removes.
    const body = { propagationPolicy: 'Background', preconditions: { uid } };
    const call = { method: 'DELETE', path: resourcePath(type, ref), body } as const;
    const left = await this.requests.send(type, call).catch(ignoring(404));
    return Boolean(left?.metadata.finalizers?.length);
  }

  /** Gives finalizers a few seconds. All objects share those, so that thousands which are stuck cost no more than one. */
  awaitBriefly(type: Resource, ref: Ref): Promise<boolean> {
    this.patientUntil ??= Date.now() + OBJECT_GOES_MS;
    const hasGone = async (): Promise<boolean> => !(await this.requests.get(type, ref))?.metadata.deletionTimestamp;
    return this.job.waitFor(hasGone, this.patientUntil - Date.now(), 100);
  }

  /** Call between the parts of a restore, each of which has its own few seconds. */
  renewPatience(): void {
    this.patientUntil = undefined;
  }

  /**
   * Resolves to whether a namespace or a CRD has gone. kplane runs no namespace controller, so there a deleted namespace
   * stays Terminating until it is finalized here. So does one that Planedeck's own controllers had begun to delete, since
   * the restore has stopped them.
   */
  awaitContainer(type: Resource, ref: Ref): Promise<boolean> {
    const since = Date.now();
    const hasGone = async (): Promise<boolean> => {
      const live = await this.requests.get(type, ref);
      const { deletionTimestamp } = live?.metadata ?? {};
      if (!live || !deletionTimestamp) return true;
      const hasBegun = Boolean(valueAt(live, 'status', 'conditions'));
      if (qualifiedName(type) === CRD_TYPE || (hasBegun && !this.holdsControllersOff())) return false;
      const waited = Date.now() - Math.min(since, Date.parse(deletionTimestamp));
      if (waited < CONTROLLER_SHOWS_MS.ifNoneRuns - PROBE_MS) return false;
      // A controller that is still emptying the old namespace would go on to empty the new one.
      const doControllersRun = await (this.probed ??= this.probe());
      if (hasBegun && doControllersRun) return false;
      if (waited < CONTROLLER_SHOWS_MS[doControllersRun ? 'ifOneRuns' : 'ifNoneRuns']) return false;
      const path = resourcePath(NAMESPACES, ref, 'finalize');
      await this.requests.send(type, { method: 'PUT', path, body: { ...live, spec: {} } }).catch(ignoring(404, 409));
      return false;
    };
    return this.job.waitFor(hasGone, CONTAINER_GOES_MS);
  }

  private holdsControllersOff(): boolean {
    const { manager, journal } = this.job;
    return servicesAskedBy(manager.fleet.registrationsOf(journal.holder)).includes('Controllers');
  }

  /** Whether a garbage collector removes an orphan. */
  private async probe(): Promise<boolean> {
    const { client } = this.requests;
    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'absent', uid: crypto.randomUUID() }];
    const probe = await client
      .create(CONFIG_MAPS, { metadata: { ...CONTROLLERS_PROBE, ownerReferences } })
      .catch(() => undefined);
    if (!probe) return false;
    const isCollected = async (): Promise<boolean> => !(await this.requests.get(CONFIG_MAPS, CONTROLLERS_PROBE));
    return this.job
      .waitFor(isCollected, PROBE_MS, 100)
      .finally(() => client.delete(CONFIG_MAPS, CONTROLLERS_PROBE).catch(() => undefined));
  }
}
