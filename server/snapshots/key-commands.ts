import { identityToRecipient } from 'age-encryption';
import { AppError } from '@/lib/errors';
import type { KeyState } from '@/lib/snapshots/key';
import type { Context } from '../cluster/cluster';

export async function getSnapshotKey({ cluster, actor }: Context): Promise<Partial<KeyState>> {
  const { snapshots } = (await cluster.openAsAdmin(actor, { evenIfLoading: true })).services;
  return snapshots.isOn ? snapshots.key.state() : {};
}

/** It changes nothing in the fleet, so it also works during a migration. */
export async function downloadSnapshotKey({ cluster, actor }: Context): Promise<{ fileName: string; text: string }> {
  const { snapshots } = (await cluster.openAsAdmin(actor, { now: true, evenIfLoading: true })).services;
  snapshots.requireOn();
  if (cluster.config.snapshotKey)
    throw new AppError(
      'Conflict',
      'The key was given with --snapshot-key, so Planedeck does not hand it out. Copy that file.',
    );
  const identities = await snapshots.key.download();
  actor.record({ action: 'downloaded the key of the snapshots' });
  const keys = identities.map(
    async (identity) => `# public key: ${await identityToRecipient(identity)}\n${identity}\n`,
  );
  const heading = "# This opens every snapshot in Planedeck's store. Give it to a new Planedeck with --snapshot-key.\n";
  return { fileName: 'planedeck-snapshot-key.txt', text: heading + (await Promise.all(keys)).join('') };
}
