import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Encrypter } from 'age-encryption';
import { newJobId } from '@/lib/snapshots/journal';

const EMPTY = [{ end: { objects: 0, skipped: [] } }];

/** Puts a snapshot's file in a folder store, as anyone who knows the key's public half could. It resolves to its id. */
export async function addUnprovenFile(
  admin,
  store: string,
  clusterPath: string,
  { id = newJobId(), lines = EMPTY } = {},
) {
  const encrypter = new Encrypter();
  encrypter.addRecipient(/age1\w+/.exec((await admin.post('/snapshot-key/downloads')).body.text)[0]);
  const header = { format: 'planedeck-snapshot', version: 1, id, clusterPath, takenAt: new Date().toISOString() };
  const plain = gzipSync([header, ...lines].map((line) => `${JSON.stringify(line)}\n`).join(''));
  mkdirSync(join(store, clusterPath), { recursive: true });
  writeFileSync(join(store, clusterPath, `${id}.jsonl.gz.age`), await encrypter.encrypt(plain));
  return id;
}
