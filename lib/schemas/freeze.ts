import { z } from 'zod';
import type { ConfigMap } from '../kube/core';
import { namedObject } from '../named-object';
import { jsonFormat, readRecord } from '../state';

export const freezeSchema = namedObject('Freeze', {
  reason: z.string(),
  /** Both are absent if the record cannot be read. */
  by: z.string().optional(),
  at: z.iso.datetime().optional(),
});
export type Freeze = z.infer<typeof freezeSchema>;

/** Its id is the cluster path, so a freeze goes with the data: through a move, and through Retain. */
export const FREEZE_FORMAT = jsonFormat(
  { record: 'frozen', version: '1', remedy: 'Upgrade Planedeck, or lift the freeze and set it again.' },
  'freeze',
  freezeSchema,
);

const UNREADABLE: Freeze = { reason: 'Planedeck cannot read the record of this freeze, so it stays in force.' };

export const readFreeze = (record: ConfigMap): Freeze => readRecord(FREEZE_FORMAT, record) ?? UNREADABLE;

export const frozenPathOf = ({ metadata }: ConfigMap): string => metadata.name.slice(FREEZE_FORMAT.record.length + 1);

/** `consequence` follows "so", as in "it cannot be deleted". */
export function frozenMessage(name: string, { reason }: Freeze, consequence: string): string {
  return `"${name}" is frozen, so ${consequence}. The reason is: ${asSentence(reason)} A platform admin can lift the freeze.`;
}

const asSentence = (text: string): string => (/[.!?]$/.test(text) ? text : `${text}.`);
