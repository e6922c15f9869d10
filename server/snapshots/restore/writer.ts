import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import { messageOf } from '@/lib/errors';
import type { OwnerReference, Ref } from '@/lib/kube/object';
import { qualifiedName, resourcePath, typeMeta, type Resource } from '@/lib/kube/resources';
import { CRD_TYPE, LEFT_OUT, type Content } from '@/lib/snapshots/contents';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import {
  fieldManagerOf,
  readdressed,
  replacing,
  statusFor,
  statusText,
  wasApplied,
  writable,
} from '@/lib/snapshots/objects';
import { addLeftOut } from '@/lib/snapshots/report';
import { KubeClient } from '../../kube/client';
import { ignoring, isKubeError, retryOnConflict } from '../../kube/errors';
import type { KubeCall } from '../../kube/transport';
import { sleep } from '../../process/timing';
import type { SavedType } from '../file';
import type { Running } from '../job';
import { LOSSLESS } from '../pages';

/** A namespace controller waits five seconds before it first looks. */
const CONTROLLER_SHOWS_MS = 7_000;
const DELETION_MS = 60_000;
/** For the API server to hear of a CRD, a namespace or a webhook's removal. */
const CATCH_UP_MS = 10_000;
const UNREACHABLE_WEBHOOK = /failed calling webhook "([^"]+)"/;

/** The writes of a restore. Each throws what the control plane refuses. */
export class Writer {
  private readonly lifts = new Map<string, Promise<boolean>>();

  constructor(
    private readonly job: Running<RestoreJournal>,
    private readonly client: KubeClient,
    /** Whether the restore is going to write or remove this webhook configuration anyway. */
    private readonly mayLift: (type: Resource, name: string) => boolean,
  ) {}

  async create(type: SavedType, saved: Content, ownerReferences: OwnerReference[]): Promise<void> {
    const { namespace } = saved.metadata;
    const post = (body: Content): Promise<Content> => this.send('POST', resourcePath(type, { namespace }), body, saved);
    const written = await this.withFreeAddress(type, this.wanted(type, saved, ownerReferences), post).catch(
      ignoring(409),
    );
    // A controller has made it since its type was listed.
    await (written ? this.finish(type, saved, written) : this.update(type, saved, ownerReferences));
  }

  async update(type: SavedType, saved: Content, ownerReferences: OwnerReference[]): Promise<void> {
    const path = resourcePath(type, saved.metadata);
    const wanted = this.wanted(type, saved, ownerReferences);
    const written = await retryOnConflict(async () => {
      const live = await this.client.request<Content>({ method: 'GET', path, codec: LOSSLESS });
      return this.withFreeAddress(type, replacing(qualifiedName(type), wanted, live), (body) =>
        this.send('PUT', path, body, saved),
      );
    });
    await this.finish(type, saved, written);
  }

  async setOwners(type: SavedType, saved: Content, ownerReferences: OwnerReference[]): Promise<void> {
    await this.send(
      'PATCH',
      resourcePath(type, saved.metadata),
      [{ op: 'add', path: '/metadata/ownerReferences', value: ownerReferences }],
      saved,
    );
  }

  /** Resolves to whether a finalizer holds it. Another object that has taken its name makes it fail with 409. */
  async remove(type: SavedType, { uid, ...ref }: Ref & { uid: string }): Promise<boolean> {
    // A Job would otherwise orphan its pods, behind a finalizer that only a garbage collector removes.
    const options = { propagationPolicy: 'Background', preconditions: { uid } };
    const left = await this.send('DELETE', resourcePath(type, ref), options).catch(ignoring(404));
    return Boolean(left?.metadata.finalizers?.length);
  }

  /**
   * Sees an object's deletion through, and resolves to whether it is gone. kplane runs no namespace controller, so
   * there a deleted namespace stays Terminating until it is finalized here.
   */
  awaitDeletion(type: SavedType, ref: Ref): Promise<boolean> {
    const isNamespace = qualifiedName(type) === 'namespaces';
    const since = Date.now();
    const isGone = async (): Promise<boolean> => {
      const live = (await this.client.get(type, ref)) as Content | undefined;
      const { deletionTimestamp } = live?.metadata ?? {};
      if (!live || !deletionTimestamp || !isNamespace) return !live;
      const isUnattended =
        !(live.status as { conditions?: unknown }).conditions &&
        Date.now() - Math.min(since, Date.parse(deletionTimestamp)) > CONTROLLER_SHOWS_MS;
      if (isUnattended)
        await this.send('PUT', resourcePath(type, ref, 'finalize'), { ...live, spec: {} }).catch(ignoring(404, 409));
      return false;
    };
    return this.job.waitFor(isGone, isNamespace || qualifiedName(type) === CRD_TYPE ? DELETION_MS : 0);
  }

  private wanted(type: SavedType, saved: Content, ownerReferences: OwnerReference[]): Content {
    const object = writable(qualifiedName(type), saved);
    return {
      ...object,
      ...typeMeta(type),
      metadata: { ...object.metadata, ownerReferences: ownerReferences.length > 0 ? ownerReferences : undefined },
    };
  }

  /** A create or an update drops the status, and records its own writer as the owner of every field. */
  private async finish(type: SavedType, saved: Content, written: Content): Promise<void> {
    const name = qualifiedName(type);
    if (statusText(name, saved) !== statusText(name, written)) {
      const patch = [{ op: 'add', path: '/status', value: statusFor(saved, written.metadata.generation) ?? {} }];
      await this.send('PATCH', resourcePath(type, saved.metadata, 'status'), patch, saved, 'status').catch(
        ignoring(404),
      );
    }
    if (!wasApplied(saved)) return;
    const patch = [{ op: 'add', path: '/metadata/managedFields', value: saved.metadata.managedFields }];
    await this.send('PATCH', resourcePath(type, saved.metadata), patch, saved);
  }

  private async withFreeAddress(
    type: SavedType,
    object: Content,
    write: (body: Content) => Promise<Content>,
    tries = 3,
  ): Promise<Content> {
    try {
      return await write(object);
    } catch (error) {
      const other =
        qualifiedName(type) === 'services' &&
        tries > 1 &&
        isKubeError(error, 422) &&
        readdressed(object, error.message);
      if (!other) throw error;
      const written = await this.withFreeAddress(type, other, write, tries - 1);
      if (tries === 3) addLeftOut(this.job.journal, { type: 'services', ...object.metadata }, LEFT_OUT.address);
      return written;
    }
  }

  private async send(
    method: KubeCall['method'],
    path: string,
    body: unknown,
    saved?: Content,
    subresource?: 'status',
  ): Promise<Content> {
    const query = saved && { fieldManager: fieldManagerOf(saved, subresource) };
    const contentType = method === 'PATCH' ? 'application/json-patch+json' : undefined;
    for (const deadline = Date.now() + CATCH_UP_MS; ; await sleep(100)) {
      try {
        return await this.client.request<Content>({ method, path, query, body, contentType, codec: LOSSLESS });
      } catch (error) {
        const [, webhook] = UNREACHABLE_WEBHOOK.exec(messageOf(error)) ?? [];
        const isNew = webhook !== undefined && !this.lifts.has(webhook);
        if (!webhook || !(await this.lift(webhook)) || (Date.now() > deadline && !isNew)) throw error;
        await this.job.proceed();
      }
    }
  }

  /** A webhook whose backend was wiped would refuse the very restore that brings the backend back. */
  private lift(webhook: string): Promise<boolean> {
    const remove = async (): Promise<boolean> => {
      let isLifted = false;
      for (const type of [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS])
        for (const { metadata, webhooks } of (await this.client.list(type)).items) {
          if (!webhooks?.some(({ name }) => name === webhook) || !this.mayLift(type, metadata.name)) continue;
          this.job.note(
            `The webhook ${webhook} did not answer, so its configuration ${metadata.name} was removed first. If the snapshot has it, it is put back last.`,
          );
          await this.job.save();
          await this.client.delete(type, metadata);
          isLifted = true;
        }
      return isLifted;
    };
    const lifted = this.lifts.get(webhook) ?? remove();
    this.lifts.set(webhook, lifted);
    return lifted;
  }
}
