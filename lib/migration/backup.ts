import { z } from 'zod';
import { AppError } from '../errors';
import type { Secret } from '../kube/core';
import type { KubeObject } from '../kube/object';
import { digest } from './compare';
import type { Transition } from './layout';
import type { Operator } from './operator';
import type { MigrationKind } from './steps';

const FORMAT = 'planedeck.dev/migration-backup';
const VERSION = 1;

/** Both layouts, so that neither a resume nor a rollback depends on planning again. */
export interface Backup extends Transition {
  id: string;
  kind: MigrationKind;
  takenAt: string;
  /** The UID of `kube-system`, which is as near as a cluster comes to having an identity. */
  cluster: string;
  operator?: Operator;
  /** The kubeconfig Secrets, which make a backup as sensitive as they are. */
  secrets: Secret[];
  /** The namespaces that hold them, whose marks tell an operator that they are its own. */
  managementNamespaces: KubeObject[];
}

export function writeBackup(backup: Backup): string {
  const content = JSON.stringify(backup);
  return `{"format":"${FORMAT}","version":${VERSION},"sha256":"${digest(content)}","backup":${content}}\n`;
}

const envelope = z.object({ format: z.literal(FORMAT), version: z.number(), sha256: z.string(), backup: z.unknown() });

export function readBackup(text: string): Backup {
  const refuse = (why: string): AppError => new AppError('Invalid', `The backup ${why}.`);
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    throw refuse('is not complete JSON. It may have been cut short');
  }
  const { data } = envelope.safeParse(parsed);
  if (!data) throw refuse('is not one that Planedeck wrote');
  if (data.version !== VERSION) throw refuse(`has format version ${data.version}, and this release reads ${VERSION}`);
  if (digest(JSON.stringify(data.backup)) !== data.sha256) throw refuse('does not match its checksum');
  return data.backup as Backup;
}
