import type { Command } from 'commander';
import { isAppError, messageOf } from '@/lib/errors';

/** The API's fields whose flag or argument has another name. The first that a command has is the one that filled it. */
const FILLED_BY: Record<string, string[]> = {
  bytes: ['set'],
  claims: ['claim'],
  classes: ['allowedClasses'],
  className: ['class'],
  controlPlane: ['name'],
  expiresIn: ['expiresIn', 'duration'],
  id: ['snapshot', 'job', 'deletion'],
  keepFor: ['duration'],
  label: ['selector'],
  labels: ['label'],
  manifests: ['filename'],
  namespaces: ['only'],
  objects: ['only'],
};

/** Fields that can come from more than one flag or argument, such as a member's name and its tenant's. */
const NOUNS: Record<string, string> = { name: 'The name', namespace: 'The namespace' };

/**
 * The message of a failure, for someone who typed a command. A refusal of input begins with the API's name for the
 * field, such as `expiresIn`, and this puts the flag or the argument in its place, such as `--expires-in`.
 */
export function messageFor(command: Command, error: unknown): string {
  const message = messageOf(error);
  const field = isAppError(error) ? error.details.field : undefined;
  // With `api`, the user wrote the field's name themselves.
  if (!field || !message.startsWith(`${field} `) || command.name() === 'api') return message;
  return (nameOfField(command, field) ?? field) + message.slice(field.length);
}

function nameOfField(command: Command, field: string): string | undefined {
  const [head = '', ...path] = field.split('.');
  if (head === 'snapshotSchedule' && path[0]) return nameOfField(command, path[0]);
  // The key of a map says which of several values is meant.
  const key = ['claims', 'labels'].includes(head) && path.length > 0 ? ` ${path.join('.')}` : '';
  for (const name of NOUNS[head] ? [] : (FILLED_BY[head] ?? [head])) {
    const option = command.options.find((each) => each.attributeName() === name);
    if (option) return `${option.long}${key}`;
    if (command.registeredArguments.some((each) => each.name() === name)) return `The ${name}`;
  }
  return NOUNS[head];
}
