import { existsSync, rmSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { AppError } from '@/lib/errors';
import { plural } from '@/lib/numbers';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import type { SnapshotView } from '@/lib/snapshots/api';
import { describeItem } from '@/lib/snapshots/item';
import { outcomeWord } from '@/lib/snapshots/words';
import { cannot, openFile } from '../files';
import { applyPlan, note, print, table } from '../output';
import { connectToPlanedeck, namespaceOf, type ClientOptions, type Connection } from './connection';
import { unlessInterrupted } from './interrupt';
import { onThisServer } from './servers';

export const SNAPSHOT = '/namespaces/{namespace}/snapshots/{id}';

async function connect(options: ClientOptions): Promise<[Connection, string]> {
  const connection = await connectToPlanedeck(options);
  return [connection, await namespaceOf(connection, options.namespace)];
}

export async function downloadSnapshot(id: string, given: string | undefined, options: ClientOptions): Promise<void> {
  const [connection, namespace] = await connect(options);
  const params = { namespace, id };
  const snapshot = await connection.call(`GET ${SNAPSHOT}`, { params });
  const file = given ?? `${snapshot.id}.jsonl.gz`;
  if (existsSync(file))
    throw new AppError('Conflict', `${file} exists. Remove it, or give another file name after the snapshot's id.`);
  await savePrivately(file, async function* () {
    const { body } = await connection.send(`GET ${SNAPSHOT}/file`, { params });
    try {
      yield* body as unknown as AsyncIterable<Uint8Array>;
    } catch {
      throw new AppError('Unavailable', 'The download was cut short, so nothing was saved. Try again.');
    }
  });
  remarkOnGaps(snapshot);
  const words = `Saved ${plural(snapshot.objects, 'object')} in ${file}. It is not encrypted, and holds the Secrets.`;
  print(options.output, { ...snapshot, file }, words);
}

/** The file is saved whole or not at all, and only its owner can read it. */
async function savePrivately(file: string, content: () => AsyncIterable<Uint8Array>): Promise<void> {
  const partial = `${file}.${process.pid}.partial`;
  const save = async (): Promise<void> => {
    await writeFile(partial, content(), { flag: 'wx', mode: 0o600, flush: true });
    await rename(partial, file);
  };
  try {
    await unlessInterrupted(save, () => rmSync(partial, { force: true }));
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    cannot('write', file)(error);
  }
}

export async function uploadSnapshot(file: string, options: ClientOptions): Promise<void> {
  const body = await openFile(file, 'Name the file that was downloaded.');
  const [connection, namespace] = await connect(options);
  const snapshot = await connection.call('POST /namespaces/{namespace}/snapshot-files', {
    params: { namespace },
    body,
  });
  const { id, objects, keptUntil } = snapshot;
  remarkOnUpload(snapshot);
  const words = [
    `The snapshot ${id} holds ${plural(objects, 'object')}, and is kept until ${keptUntil}.`,
    `To clone it: planedeck create NAME --from-snapshot ${id} -n ${namespace}${onThisServer()}`,
  ];
  print(options.output, snapshot, words.join('\n'));
}

export function remarkOnUpload(snapshot: SnapshotView): void {
  for (const { examples, count, reason } of snapshot.leftOut)
    note(`${examples.join(', ')}${count > examples.length ? ' and others' : ''}: ${reason}`);
  remarkOnGaps(snapshot);
}

function remarkOnGaps({ skipped }: SnapshotView): void {
  for (const item of skipped) note(`The snapshot is partial, and lacks ${describeItem(item)}: ${item.reason}`);
}

export async function listUploads(options: ClientOptions): Promise<void> {
  const [connection, namespace] = await connect(options);
  const { items, off } = await connection.call('GET /namespaces/{namespace}/snapshots', {
    params: { namespace },
    query: { uploaded: true },
  });
  if (off) note(off);
  if (items.length === 0 && !options.output) return note(`${namespace} has no uploaded snapshots.`);
  const rows = items.map((each) => [
    each.id,
    outcomeWord(each),
    String(each.objects),
    each.takenAt ?? '',
    each.user,
    each.keptUntil ?? '',
  ]);
  print(options.output, { items }, table([['ID', 'STATE', 'OBJECTS', 'TAKEN', 'USER', 'KEPT UNTIL'], ...rows]));
}

export async function deleteUpload(id: string, options: ClientOptions & { yes?: boolean }): Promise<void> {
  const [connection, namespace] = await connect(options);
  const send = (query: PlanQuery): Promise<Planned<SnapshotView>> =>
    connection.call(`DELETE ${SNAPSHOT}`, { params: { namespace, id }, query });
  const { plan, purpose, controlPlane } = await send({ dryRun: true });
  if (purpose !== 'uploaded')
    throw new AppError(
      'Conflict',
      `${id} is not an uploaded snapshot. Nothing was deleted. Use "planedeck delete-snapshot ${controlPlane} ${id}${onThisServer()}".`,
    );
  const asking = { question: `Delete the snapshot ${id}?`, yes: options.yes, isExplicit: true };
  const deleted = await applyPlan(plan, asking, (confirm) => send({ confirm }));
  print(options.output, deleted, `The snapshot ${id} was deleted.`);
}
