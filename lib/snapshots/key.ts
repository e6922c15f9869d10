import { STATE_NAMESPACE } from '../state';
import { failing, ok, warning, type Check, type Outcome } from '../status/api';

export const KEY_STATES = ['given', 'downloaded', 'sandbox', 'only-in-cluster', 'none', 'unreadable'] as const;

/** Whether the key of the snapshots would outlive the management cluster. */
export interface KeyState {
  state: (typeof KEY_STATES)[number];
  downloadedAt?: string;
}

export const KEY_NOT_SAVED =
  'Planedeck takes no snapshot, by hand or on a schedule, until there is a copy of its key outside the management cluster. A platform admin can download the key on the Status page or with "planedeck download-key FILE", or give one with --snapshot-key.';

const DOWNLOAD =
  'Download it on the Status page or with "planedeck download-key FILE", and keep it outside this cluster.';
const SECRET = `the Secret ${STATE_NAMESPACE}/snapshot-key`;

export function keyCheck({ state, downloadedAt = '' }: KeyState): Check {
  const outcomes: Record<KeyState['state'], Outcome> = {
    given: ok('It was given with --snapshot-key. Keep a copy of that file outside this cluster.'),
    downloaded: ok(`It was last downloaded on ${downloadedAt.slice(0, 10)}. Keep that file outside this cluster.`),
    sandbox: ok('The sandbox makes its own, and keeps it with the rest of its state.'),
    'only-in-cluster': warning(
      `It is in ${SECRET} and has never been downloaded. Snapshots go on, but if this cluster is lost with the only copy, none of them can be read.`,
      DOWNLOAD,
    ),
    none: failing(
      'No key was given or downloaded, so no snapshot is taken and schedules wait.',
      `${DOWNLOAD} To use a key that you have, such as a lost cluster's, give it with --snapshot-key.`,
    ),
    unreadable: failing(
      `This release cannot read ${SECRET}, so no snapshot can be taken or restored.`,
      'Give your copy of the key with --snapshot-key, or restore that Secret.',
    ),
  };
  return { id: 'snapshot-key', title: 'Snapshot key', ...outcomes[state] };
}
