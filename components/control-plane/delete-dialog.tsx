import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { AppError } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import type { SnapshotView } from '@/lib/snapshots/api';
import { describeItem } from '@/lib/snapshots/item';
import { describeProgress } from '@/lib/snapshots/words';
import { listSome } from '@/lib/text';
import { call, useCall } from '../api/client';
import { write } from '../api/use-change';
import { useControlPlane } from '../shared/control-plane-context';
import { Checkbox } from '../ui/field';
import { ChangeDialog } from '../ui/change-dialog';
import { Problems } from '../ui/problems';
import { PolicySummary } from './policy-summary';

/** `contents` shows what Destroy would erase. */
export function DeleteDialog({ contents }: { contents: ReactNode }): ReactNode {
  const controlPlane = useControlPlane();
  // The server refuses if another control plane has taken the name since the dialog opened.
  const [uid] = useState(controlPlane.uid);
  const { name, deletionPolicy, deleteProblems, denied, ready } = controlPlane;
  const destroys = deletionPolicy.policy === 'Destroy';

  const { data: snapshots, isError: failed } = useCall(
    'GET /namespaces/{namespace}/snapshots',
    destroys && !denied.admin ? { params: controlPlane, query: { controlPlane: name } } : null,
  );
  const hasSnapshots = destroys && snapshots !== undefined && !snapshots.off;
  const [erases, setErases] = useState(false);
  const [savesLast, setSavesLast] = useState(true);
  const [saving, setSaving] = useState<SnapshotView>();
  const eraseSnapshots = hasSnapshots && erases;
  const canSave = hasSnapshots && ready && !erases;

  const deletion = write(`DELETE ${CP}/{name}`, {
    params: controlPlane,
    query: { uid, eraseSnapshots: eraseSnapshots || undefined },
  });
  // The plan is worked out again when the page hears of another policy, or of another snapshot.
  const key = [...deletion.key, destroys, snapshots?.items.length];
  const run: typeof deletion.run = async (query, signal) => {
    if (!query.dryRun && canSave && savesLast)
      await takeLastSnapshot(controlPlane, setSaving).finally(() => setSaving(undefined));
    return deletion.run(query, signal);
  };

  return (
    <ChangeDialog
      title={`Delete ${name}`}
      name={deleteProblems.length > 0 ? undefined : name}
      verb={destroys ? 'Delete and destroy its data' : 'Delete'}
      change={deleteProblems.length > 0 ? undefined : { key, run }}
      isConfirmed={() => !destroys || Boolean(denied.admin || snapshots || failed)}
      whileBusy={saving && `${describeProgress(saving)}. Keep this page open.`}
      below={(result) =>
        result && (
          <>
            {destroys && contents}
            <Belongings />
            {canSave && (
              <Checkbox value={savesLast} onChange={setSavesLast}>
                Take a last snapshot first. Recently deleted can clone it.
              </Checkbox>
            )}
            {hasSnapshots && (
              <Checkbox value={erases} onChange={setErases}>
                Erase its snapshots too. Downloads, files that the store has locked, and the originals of adopted
                snapshots stay.
              </Checkbox>
            )}
          </>
        )
      }
    >
      <Problems problems={deleteProblems} />
      <p className="text-muted">
        <PolicySummary controlPlane={controlPlane} />
      </p>
    </ChangeDialog>
  );
}

/** The objects in the management cluster that go with a control plane, and those that it leaves behind. */
function Belongings(): ReactNode {
  const controlPlane = useControlPlane();
  const { managementNamespace, deletionPolicy } = controlPlane;
  const registrations = useCall(`GET ${CP}/{name}/registrations`, { params: controlPlane }).data?.items;
  const [owned, others] = [true, false].map((isOwned) =>
    listSome(registrations?.filter((each) => each.owned === isOwned).map((each) => each.name) ?? []),
  );
  return (
    <p className="wrap-anywhere text-muted">
      The management namespace <code>{managementNamespace}</code> is deleted with it, and so are the Endpoint and the
      route that were made for it.
      {owned && ` Its blueprint's Registration ${owned} is deleted too.`}
      {others && ` These Registrations stay, and stop resolving: ${others}.`}
      {!registrations && ' A Registration that its blueprint made is deleted too, and any other stops resolving.'}
      {deletionPolicy.policy === 'Retain' && ' Copies of the shared kubeconfig work until they expire.'}
    </p>
  );
}

const POLL_MS = 300;

/** Resolves only once a whole snapshot exists, so that a Destroy can follow. */
async function takeLastSnapshot(params: Required<Ref>, onProgress: (snapshot: SnapshotView) => void): Promise<void> {
  const { id } = await call(`POST ${CP}/{name}/snapshots`, { params, body: { purpose: 'last' } });
  for (;;) {
    const snapshot = await call('GET /namespaces/{namespace}/snapshots/{id}', { params: { ...params, id } });
    if (snapshot.complete) return;
    if (snapshot.phase !== 'Running') {
      const fault = snapshot.error ?? `It lacks ${listSome(snapshot.skipped.map(describeItem))}.`;
      throw new AppError(
        'SnapshotFailed',
        `It was not deleted, since its last snapshot is not whole. ${fault} Try again, or delete it without one.`,
      );
    }
    onProgress(snapshot);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
