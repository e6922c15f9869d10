import type { ReadableStreamDefaultReader } from 'node:stream/web';
import { errorOf, urlOf } from '@/lib/contract/client';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import { AppError, isAppError, messageOf } from '@/lib/errors';
import type { Labels } from '@/lib/kube/labels';
import { keyOf, type Ref } from '@/lib/kube/object';
import type { SnapshotView } from '@/lib/snapshots/api';
import { UPLOADS } from '@/lib/snapshots/uploads';
import { shellWord } from '@/lib/text';
import { note, progress } from '../output';
import type { Connection } from './connection';
import { describeLabels } from './labels';
import { remarkOnUpload, SNAPSHOT } from './snapshot-files';
import { awaitClone, snapshotForClone } from './snapshots';

const UPLOAD = 'POST /namespaces/{namespace}/snapshot-files';

/** One end of a copy. */
export interface End<Place> {
  cluster: string;
  connection: Connection;
  place: Place;
}

/** For `.catch`. Two servers take part in a copy, so a failure says whose it is. */
export function failedOn(cluster: string): (error: unknown) => never {
  return (error) => {
    throw isAppError(error) ? new AppError(error.code, `On ${cluster}: ${error.message}`, error.details) : error;
  };
}

/**
 * A copy of a control plane into another cluster. The source's snapshot is piped from its download into the
 * destination's upload, so its Secrets never reach this machine's disk, however the process ends.
 */
export class Copy {
  private snapshot?: string;
  private upload?: string;
  private isCreated = false;

  constructor(
    private readonly from: End<ControlPlaneDetail>,
    private readonly to: End<Required<Ref>>,
  ) {}

  /** Throws what either cluster would refuse, as far as that can be known without a write. */
  async check(): Promise<void> {
    await this.checkDestination().catch(failedOn(this.to.cluster));
    const { cluster, connection, place } = this.from;
    await snapshotsOf(connection, place.namespace, { controlPlane: place.name }).catch(failedOn(cluster));
  }

  private async checkDestination(): Promise<void> {
    const { connection, place } = this.to;
    const uploads = await snapshotsOf(connection, place.namespace, { uploaded: true });
    if (uploads.length >= UPLOADS.count)
      throw new AppError(
        'Conflict',
        `${place.namespace} has ${UPLOADS.count} uploaded snapshots, and a copy needs room for one more. ` +
          `Delete one of those that "${commandOn(this.to, 'uploads')}" lists.`,
      );
  }

  /** Says what the source has and the copy will lack. `labels` are those that the copy is given. */
  async remarkOnLosses(labels: Labels = {}): Promise<void> {
    const { place: source } = this.from;
    const lost = Object.entries(source.labels ?? {}).filter(([key]) => !(key in labels));
    if (lost.length > 0)
      note(
        `Its labels are not copied: ${describeLabels(Object.fromEntries(lost))}. Pass --label to add them to the copy.`,
      );
    const settings = [
      source.protected && 'protection',
      source.ownExpiresAt && 'expiry',
      source.snapshotSchedule && 'snapshot schedule',
    ].filter(Boolean);
    if (settings.length > 0) note(`These settings of the source are not copied: ${settings.join(', ')}.`);

    const { addons } = source;
    if (addons.length === 0) return;
    const { cluster, connection } = this.to;
    // Not everybody may list them.
    const offered = await connection.call('GET /addons', {}).catch(() => undefined);
    for (const { name } of addons)
      note(
        offered && !offered.items.some((each) => each.name === name)
          ? `${cluster} has no add-on ${name}, so the copy does not get it.`
          : `The copy gets the add-on ${name} only if ${cluster} gives it to the copy's class or labels.`,
      );
  }

  /** Takes a snapshot and brings it to the destination. Resolves to its id there. */
  async transfer(timeout: number): Promise<string> {
    const { from, to } = this;
    const id = await snapshotForClone(from.connection, from.place, timeout, {
      onAsked: (asked) => (this.snapshot = asked),
      wayOn: (partial) =>
        `run "${commandOn(from, `download-snapshot ${partial}`)}", then "${commandOn(to, 'upload-snapshot FILE')}"`,
    }).catch(failedOn(from.cluster));
    progress(`Sending the snapshot ${id} from ${from.cluster} to ${to.cluster}.`);
    const uploaded = await this.pipe(id).finally(() => progress(''));
    this.upload = uploaded.id;
    remarkOnUpload(uploaded);
    return uploaded.id;
  }

  private async pipe(id: string): Promise<SnapshotView> {
    const { from, to } = this;
    const download = await from.connection
      .send(`GET ${SNAPSHOT}/file`, { params: { namespace: from.place.namespace, id } })
      .catch(failedOn(from.cluster));
    const reader = download.body?.getReader() as ReadableStreamDefaultReader<Uint8Array>;
    let isCutShort = false;
    const body = new ReadableStream<Uint8Array>({
      async pull(controller) {
        const next = await reader.read().catch((error: unknown) => {
          isCutShort = true;
          throw error;
        });
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
    });
    try {
      const init = { method: 'POST', body, duplex: 'half' };
      const url = to.connection.server + urlOf(UPLOAD, { params: to.place, body: new Blob() });
      const response = await to.connection.fetch(url, init);
      if (!response.ok) throw await errorOf(response);
      return (await response.json()) as SnapshotView;
    } catch (error) {
      if (isCutShort) throw new AppError('Unavailable', `The download from ${from.cluster} was cut short.`);
      return failedOn(to.cluster)(error);
    } finally {
      await reader.cancel().catch(() => undefined);
    }
  }

  /** Waits until the new control plane has been filled from the upload, and then deletes the upload. */
  async finish(timeout: number): Promise<void> {
    const { connection, place, cluster } = this.to;
    if (!this.upload) return;
    this.isCreated = true;
    await awaitClone(connection, place, timeout);
    const params = { namespace: place.namespace, id: this.upload };
    try {
      await connection.call(`DELETE ${SNAPSHOT}`, { params });
    } catch (error) {
      note(`The copy is complete, but its upload on ${cluster} was not deleted. ${messageOf(error)} ${this.toDelete}`);
    }
    this.upload = undefined;
  }

  /** Names the snapshots that are left. After a failure it also says how to go on, where `flags` are the create's own. */
  remarkOnRest({ hasFailed, flags }: { hasFailed: boolean; flags: string[] }): void {
    const { from, to, snapshot, upload } = this;
    // Deleting it could break another clone, since those that are asked for at one moment share a snapshot.
    if (snapshot) note(`The snapshot ${snapshot} of ${keyOf(from.place)} stays on ${from.cluster} for about an hour.`);
    if (!hasFailed || !snapshot) return;
    if (!upload) return note(`Nothing was created on ${to.cluster}. To try again, run the same command.`);
    const { name } = to.place;
    const create = ['create', name, '--from-snapshot', upload, ...flags].map(shellWord).join(' ');
    note(`The upload ${upload} stays on ${to.cluster} for ${UPLOADS.days} days. ${this.toDelete}`);
    note(
      this.isCreated
        ? `${keyOf(to.place)} exists there. To wait until it is filled: ${commandOn(to, `${create} --wait`)}\n` +
            `If filling it has failed, try that again: ${commandOn(to, `restore ${name} ${upload}`)}`
        : `To create the copy from that upload: ${commandOn(to, `${create} --wait`)}`,
    );
  }

  private get toDelete(): string {
    return `To delete it: ${commandOn(this.to, `delete-upload ${this.upload}`)}`;
  }
}

function commandOn({ cluster, place }: End<Ref>, words: string): string {
  return `planedeck ${words} -n ${shellWord(place.namespace ?? '')} --server ${shellWord(cluster)}`;
}

/** It needs the same right as a download or an upload, and tells whether the cluster can store a snapshot now. */
async function snapshotsOf(
  { call }: Connection,
  namespace: string,
  query: { controlPlane?: string; uploaded?: boolean },
): Promise<SnapshotView[]> {
  const { items, off, waiting } = await call('GET /namespaces/{namespace}/snapshots', { params: { namespace }, query });
  const obstacle = off ?? waiting;
  if (obstacle) throw new AppError('SnapshotsOff', obstacle);
  return items;
}
