import { isDeepStrictEqual } from 'node:util';
import { diffOf } from '@/lib/diff';
import { AppError } from '@/lib/errors';
import { Trial } from '@/lib/fleet/trial';
import { quotaProblems } from '@/lib/guards/quota';
import type { ImportOutcome } from '@/lib/import/api';
import { isSuperseded, judge, prunedField, type Judgement, type Rights } from '@/lib/import/judge';
import type { ImportedObject, Prepared } from '@/lib/import/prepare';
import { manifestYaml } from '@/lib/kube/manifest';
import { isManagedByPlanedeck, type KubeObject, type Ref } from '@/lib/kube/object';
import type { Resource } from '@/lib/kube/resources';
import type { Store } from '@/lib/kube/store';
import { confirmPlan } from '@/lib/plan/plan';
import { permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import type { ControlPlane, Registration } from '@/lib/schemas/kplane';
import type { WriteContext } from '../cluster/cluster';
import { refuseOn } from '../cluster/guarded';
import { seenIn } from '../cluster/seen';
import { retryOnConflict } from '../kube/errors';
import { OrganisationImport, type OrganisationOptions } from '../tenants/organisations/import';
import { effectsOfImport, storeFor, write } from './write';

interface Options extends Rights, OrganisationOptions {
  confirmDestroy?: number;
  /** The file's control planes that name no cluster path. */
  controlPlanes: ControlPlane[];
  /** Whether the file's object of this kind and name has been refused. */
  wasRefused(kind: string, ref: Ref): boolean;
}

/** One file's objects, taken one at a time. A dry run keeps them in a Trial, so each meets the others. */
export class ImportRun {
  private readonly opened: WriteContext;
  private readonly trial: Trial | undefined;
  private readonly unwritten = new Set<KubeObject | undefined>();
  /** In a dry run, how many objects of each kind and namespace a quota has yet to count. */
  private readonly uncounted = new Map<string, number>();
  private readonly organisations: OrganisationImport;
  private turned = 0;

  constructor(
    opened: WriteContext,
    private readonly options: Options,
  ) {
    this.trial = options.dryRun ? new Trial(opened.fleet) : undefined;
    this.organisations = new OrganisationImport(opened, options);
    this.opened = { ...opened, fleet: this.trial ?? opened.fleet };
  }

  /** With `confirm`, the confirmation of this object's own plan, it is refused if it would now do more. */
  take(prepared: Prepared, confirm?: string): Promise<ImportOutcome> {
    return retryOnConflict(() => this.attempt(prepared, confirm));
  }

  private async attempt(prepared: Prepared, confirm: string | undefined): Promise<ImportOutcome> {
    const { subject: given, isGenerated, skipped, unstated } = prepared;
    if (skipped) return { outcome: 'skipped', notes: [skipped] };
    if (given.kind === 'Organisation') return this.organisations.take(given.object, unstated, confirm);
    const { opened, trial } = this;
    const { cluster, actor, fleet } = opened;
    const { confirmDestroy = 0, controlPlanes } = this.options;
    const { namespace, name } = given.object.metadata;
    // Read as the user, so that nothing below can tell them of a namespace that is not theirs.
    const previous = await actor.client.get<KubeObject>(given.resource, { namespace, name });
    const subject = { ...given, previous } as ImportedObject;
    if (subject.kind === 'ControlPlaneEndpoint') {
      const isManaged = isGenerated || (previous && isManagedByPlanedeck(previous));
      if (isManaged || isSuperseded(subject.object, controlPlanes, fleet))
        return { outcome: 'skipped', notes: ['Its control plane gets an Endpoint made for its own cluster path.'] };
    }

    const judgement = judge(subject, fleet, this.options);
    if (isDeepStrictEqual(judgement.wanted, previous)) return { outcome: 'unchanged', notes: [] };
    if (previous && this.options.copy)
      throw new AppError(
        'AlreadyExists',
        `${namespace} has a different ${given.kind} of this name, and a copy changes nothing that is there. Rename it in the file.`,
        { field: 'name' },
      );

    const isMerged = subject.kind === 'ControlPlane' || subject.kind === 'ControlPlaneRegistration';
    const verb = previous ? (isMerged ? 'patch' : 'update') : 'create';
    const needed = permission(verb, subject.resource, { namespace, name: previous && name });
    await cluster.open(actor, needed, { write: true });
    if (!previous) this.requireNeeded(subject);
    refuseOn(judgement.problems);
    const counted = `${given.kind} ${namespace}`;
    const uncounted = this.uncounted.get(counted) ?? 0;
    if (trial && namespace && !previous) refuseOn(quotaProblems(fleet, given.resource, namespace, uncounted));

    const { turnsToDestroy, problems } = judgement;
    const effects = effectsOfImport(opened, subject, judgement);
    if (confirm) confirmPlan(effects, { confirm });
    // The plan says what happens to retained data.
    const warnings = problems.filter(({ code }) => code !== 'RetainedData');
    const notes = [...judgement.notes, ...warnings.map(({ message }) => message)];
    const target = subject.kind === 'ControlPlaneRegistration' && subject.object.spec.controlPlaneRef.name;
    if (target && !fleet.controlPlanes.get({ namespace, name: target }))
      notes.push(`There is no control plane "${target}" in ${namespace}, so it does nothing until there is.`);
    const waits = this.needsUnwritten(subject, judgement);
    if (waits) notes.push('It needs another object in this file, so the API server checks it only when it is applied.');
    const tried = waits ? judgement.wanted : await this.tryOut(subject, judgement);
    const result = { outcome: previous ? 'updated' : 'created', notes, turnsToDestroy, effects } as const;
    if (trial) {
      (storeFor(subject, trial) as Store<KubeObject>).set(tried);
      this.unwritten.add(tried);
      if (!previous) this.uncounted.set(counted, uncounted + 1);
      return { ...result, diff: diffOf(previous ? manifestYaml(previous) : '', manifestYaml(tried)) };
    }

    if (!confirm && this.turned + turnsToDestroy > confirmDestroy) {
      const message = `It turns control planes to Destroy (${turnsToDestroy}). Check the file, and pass that check's plan.confirmation as confirm, or its turnsToDestroy as confirmDestroy.`;
      throw new AppError('ConfirmationRequired', message, { field: 'deletionPolicy' });
    }
    const written = await write(opened, subject, judgement, { dryRun: false });
    this.turned += turnsToDestroy;
    await seenIn(storeFor(subject, fleet), written);
    return result;
  }

  /** Without what it refers to, it would be made and then do nothing, or something else. */
  private requireNeeded({ kind, object }: ImportedObject): void {
    if (kind !== 'ControlPlane' && kind !== 'ControlPlaneRegistration') return;
    const { controlPlaneRef, endpointRef } = object.spec as Partial<Registration['spec']>;
    const { namespace } = object.metadata;
    const { fleet } = this.opened;
    const check = (
      { kind: needed }: Resource,
      existing: { get(ref: Ref): unknown },
      field: string,
      name = '',
    ): void => {
      if (!this.options.wasRefused(needed, { namespace, name }) || existing.get({ namespace, name })) return;
      throw new AppError('Conflict', `It needs the ${needed} "${name}", which was refused. Mend that first.`, {
        field,
      });
    };
    check(CONTROL_PLANES, fleet.controlPlanes, 'spec.controlPlaneRef', controlPlaneRef?.name);
    check(ENDPOINTS, fleet.endpoints, 'spec.endpointRef', endpointRef?.name);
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
