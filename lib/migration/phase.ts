/* Apart from the journal's schema, so that the pages that need only these do not load zod. */

export const STORED_PHASES = [
  'Planned',
  'Running',
  'Interrupted',
  'AwaitingOperator',
  'Succeeded',
  'RolledBack',
] as const;
export const PHASES = [...STORED_PHASES, 'Abandoned'] as const;
export type Phase = (typeof PHASES)[number];

export const BACKUP_DELETED =
  'The backup was deleted. If you downloaded it, restore with "planedeck migrate rollback --backup FILE".';

/** Its steps have not all been taken, so nothing else may start. */
export function isUnderWay({ phase }: { phase: Phase }): boolean {
  return phase === 'Running' || phase === 'Interrupted';
}

export function isUnfinished(journal: { phase: Phase }): boolean {
  return isUnderWay(journal) || journal.phase === 'AwaitingOperator';
}
