import { isDeepStrictEqual } from 'node:util';
import { diffOf } from '@/lib/diff';
import { AppError } from '@/lib/errors';
import { Trial } from '@/lib/fleet/trial';
import type { ImportResult } from '@/lib/import/api';
import { isSuperseded, judge, prunedField, type Judgement, type Rights } from '@/lib/import/judge';
import type { ImportedObject, Prepared } from '@/lib/import/prepare';
import { manifestYaml } from '@/lib/kube/manifest';
import { isManagedByPlanedeck, type KubeObject } from '@/lib/kube/object';
import type { Store } from '@/lib/kube/store';
import { permission } from '@/lib/rbac/permissions';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Opened } from '../cluster/cluster';
import { refuseOn } from '../cluster/guarded';
import { seenIn } from '../cluster/seen';
import { retryOnConflict } from '../kube/errors';
import { storeFor, write } from './write';

type Outcome = Pick<ImportResult, 'outcome' | 'notes' | 'turnsToDestroy' | 'diff'>;

interface Options extends Rights {
  dryRun: boolean;
  confirmDestroy: number;
  /** Every control plane in the file. */
  controlPlanes: ControlPlane[];
}

/** One file's objects, taken one at a time. A dry run keeps them in a Trial, so each meets the others. */
export class ImportRun {
  private readonly opened: Opened;
  private readonly trial: Trial | undefined;
  private readonly unwritten = new Set<KubeObject | undefined>();
  private turned = 0;

  constructor(
    opened: Opened,
    private readonly options: Options,
  ) {
    this.trial = options.dryRun ? new Trial(opened.fleet) : undefined;
    this.opened = { ...opened, fleet: this.trial ?? opened.fleet };
  }

  take(prepared: Prepared): Promise<Outcome> {
    return retryOnConflict(() => this.attempt(prepared));
  }

  private async attempt({ subject: given, isGenerated }: Prepared): Promise<Outcome> {
    const { opened, trial } = this;
    const { cluster, actor, fleet } = opened;
    const { confirmDestroy, controlPlanes } = this.options;
    const { namespace, name } = given.object.metadata;
    // Read as the user, so that nothing below can tell them of a namespace that is not theirs.
    const previous = await actor.client.get<KubeObject>(given.resource, { namespace, name });
    const subject = { ...given, previous } as ImportedObject;
    if (
      subject.kind === 'ControlPlaneEndpoint' &&
      (isGenerated ||
        (previous && isManagedByPlanedeck(previous)) ||
        isSuperseded(subject.object, controlPlanes, fleet))
    ) {
      return { outcome: 'skipped', notes: ['Its control plane gets an Endpoint made for its own cluster path.'] };
    }

    const judgement = judge(subject, fleet, this.options);
    if (isDeepStrictEqual(judgement.wanted, previous)) return { outcome: 'unchanged', notes: [] };
    const isMerged = subject.kind === 'ControlPlane' || subject.kind === 'ControlPlaneRegistration';
    const verb = previous ? (isMerged ? 'patch' : 'update') : 'create';
    await cluster.open(actor, permission(verb, subject.resource, { namespace, name: previous && name }), {
      write: true,
    });
    refuseOn(judgement.problems);

    const { turnsToDestroy, problems } = judgement;
    const notes = [...judgement.notes, ...problems.map(({ message }) => message)];
    const waits = this.needsUnwritten(subject, judgement);
    if (waits) notes.push('It needs another object in this file, so the API server checks it only when it is applied.');
    const tried = waits ? judgement.wanted : await this.tryOut(subject, judgement);
    const result = { outcome: previous ? 'updated' : 'created', notes, turnsToDestroy } as const;
    if (trial) {
      (storeFor(subject, trial) as Store<KubeObject>).set(tried);
      this.unwritten.add(tried);
      return { ...result, diff: diffOf(previous ? manifestYaml(previous) : '', manifestYaml(tried)) };
    }

    if (this.turned + turnsToDestroy > confirmDestroy) {
      const message = `It turns control planes to Destroy (${turnsToDestroy}). Check the file, and pass that check's turnsToDestroy as confirmDestroy.`;
      throw new AppError('ConfirmationRequired', message, { field: 'deletionPolicy' });
    }
    const written = await write(opened, subject, judgement, { dryRun: false });
    this.turned += turnsToDestroy;
    await seenIn(storeFor(subject, fleet), written);
    return result;
  }

  private async tryOut(subject: ImportedObject, judgement: Judgement): Promise<KubeObject> {
    const tried = await write(this.opened, subject, judgement, { dryRun: true });
    const field = prunedField(judgement.wanted.spec, tried.spec, 'spec');
    if (field) throw new AppError('Invalid', `${field} is not a field of ${subject.kind} in this cluster.`, { field });
    return tried;
  }

  /** An admission webhook would judge such an object without the one that it needs. */
  private needsUnwritten(subject: ImportedObject, { wanted }: Judgement): boolean {
    const { fleet } = this.opened;
    const { unwritten } = this;
    if (subject.kind === 'ControlPlane') {
      const controlPlane = wanted as ControlPlane;
      return unwritten.has(fleet.classOf(controlPlane)) || unwritten.has(fleet.endpointOf(controlPlane));
    }
    if (subject.kind !== 'ControlPlaneRegistration') return false;
    const { metadata, spec } = subject.object;
    const target = fleet.controlPlanes.get({ ...metadata, name: spec.controlPlaneRef.name ?? '' });
    return unwritten.has(fleet.endpointOf(subject.object)) || (!!spec.kubeconfigSecretRef && unwritten.has(target));
  }
}
