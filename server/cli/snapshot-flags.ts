import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Decrypter } from 'age-encryption';
import { InvalidArgumentError, type Option } from 'commander';
import { identitiesIn } from '../snapshots/storage/keys';
import { flag, parseNonEmpty } from './options';

export function snapshotFlags(usualStore: string): Option[] {
  const store = `where snapshots are kept: a folder, or s3://BUCKET/PREFIX (default: ${usualStore})`;
  const key =
    'a file of age keys for snapshots; the first encrypts (default: one that Planedeck makes and keeps in a Secret)';
  return [
    flag('--snapshot-store <place>', store).argParser(parseStore),
    flag('--snapshot-key <file>', key).argParser(readKeys),
  ];
}

function parseStore(value: string): string {
  if (!/^[a-z][a-z0-9+]*:/i.test(value)) return resolve(parseNonEmpty(value));
  if (/^s3:\/\/[a-z0-9][a-z0-9._-]*(\/[\w./!=-]*)?$/.test(value)) return value;
  throw new InvalidArgumentError(
    'It must be a folder, or s3://BUCKET/PREFIX. Name another S3 server in AWS_ENDPOINT_URL.',
  );
}

function readKeys(file: string): string[] {
  let keys: string[] | undefined;
  try {
    keys = identitiesIn(readFileSync(file, 'utf8'));
    for (const key of keys ?? []) new Decrypter().addIdentity(key);
  } catch {
    keys = undefined;
  }
  if (keys) return keys;
  throw new InvalidArgumentError(
    'It must be a readable file of lines that begin with AGE-SECRET-KEY-, as age-keygen writes it.',
  );
}
