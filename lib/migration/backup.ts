import { z } from 'zod';
import { digest } from '../digest';
import { AppError } from '../errors';
import type { Secret } from '../kube/core';
import { type RecordFormat } from '../state';
import { MIGRATION_KINDS } from './journal';
import { layoutSchema, objectList } from './layout';
import { operatorSchema } from './operator';

/** Both layouts, so that neither a resume nor a rollback depends on planning again. */
const backupSchema = z.object({
  id: z.string(),
  kind: z.enum(MIGRATION_KINDS),
  takenAt: z.string(),
  /** The UID of `kube-system`, which is as near as a cluster comes to having an identity. */
  cluster: z.string(),
  /** The UID of each namespace that held or was to take an object, by name. Earlier releases did not record them. */
  tenants: z.record(z.string(), z.string()).optional(),
  operator: operatorSchema.optional(),
  from: layoutSchema,
  to: layoutSchema,
  /** The kubeconfig Secrets, which make a backup as sensitive as they are. */
  secrets: objectList<Secret>(),
  /** The namespaces that hold them, whose marks tell an operator that they are its own. */
  managementNamespaces: objectList(),
});

export type Backup = z.infer<typeof backupSchema>;

/** A file has no labels, so it names its format itself. */
const FORMAT: RecordFormat = { record: 'planedeck.dev/migration-backup', version: '1' };
const envelope = z.object({
  format: z.literal(FORMAT.record),
  version: z.number().transform(String),
  sha256: z.string(),
  backup: z.unknown(),
});

export function writeBackup(backup: Backup): string {
  const content = JSON.stringify(backup);
  return `{"format":"${FORMAT.record}","version":${FORMAT.version},"sha256":"${digest(content)}","backup":${content}}\n`;
}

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
  if (data.version !== FORMAT.version)
    throw refuse(`has format version ${data.version}, and this release reads ${FORMAT.version}`);
  if (digest(JSON.stringify(data.backup)) !== data.sha256) throw refuse('does not match its checksum');
  const [fault] = backupSchema.safeParse(data.backup).error?.issues ?? [];
  if (fault) throw refuse(`is not one that Planedeck wrote: see its field "${fault.path.join('.')}"`);
  // Not the schema's copy, which leaves out the fields that it does not know.
  return data.backup as Backup;
}
