import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { SnapshotView } from '@/lib/snapshots/api';
import { describeProgress } from '@/lib/snapshots/words';
import { listSome } from '@/lib/text';
import { call, useCall } from '../api/client';
import { useControlPlane } from '../shared/control-plane-context';
import { Facts } from '../ui/card';
import { ConfirmDialog } from '../ui/confirm-dialog';
import { Checkbox } from '../ui/field';
import { Problems } from '../ui/problems';
import { takeLastSnapshot } from './last-snapshot';
import { PolicySummary } from './policy-summary';

/** `contents` shows what Destroy would erase. */
export function DeleteDialog({ contents }: { contents: ReactNode }): ReactNode {
  const controlPlane = useControlPlane();
  // What is confirmed is what was shown on opening. The server refuses if the object or its policy is no longer that.
  const [shown] = useState(controlPlane);
  const { name, uid, clusterPath, managementNamespace, deletionPolicy, holdsClaim } = shown;
  const destroys = deletionPolicy.policy === 'Destroy';
  const registrations = useCall(`GET ${CP}/{name}/registrations`, { params: shown }).data?.items;
  const named = (isOwned: boolean): string =>
    listSome(registrations?.filter(({ owned }) => owned === isOwned).map((each) => each.name) ?? []);
  const data = (
    <>
      object stored at <code>{clusterPath}</code>
    </>
  );

  const { data: snapshots, isError: failed } = useCall(
    'GET /namespaces/{namespace}/snapshots',
    destroys && !shown.denied.admin ? { params: shown, query: { controlPlane: name } } : null,
  );
  const canSave = snapshots !== undefined && !snapshots.off && shown.ready;
  const [savesLast, setSavesLast] = useState(true);
  const [saving, setSaving] = useState<SnapshotView>();

  async function remove(): Promise<unknown> {
    if (canSave && savesLast) await takeLastSnapshot(shown, setSaving).finally(() => setSaving(undefined));
    return call(`DELETE ${CP}/{name}`, { params: shown, query: { uid, policy: deletionPolicy.policy } });
  }

  return (
    <ConfirmDialog
      title={`Delete ${name}`}
      name={name}
      verb={destroys ? 'Delete and destroy its data' : 'Delete'}
      blocked={controlPlane.deleteProblems.length > 0}
      waiting={destroys && !shown.denied.admin && !snapshots && !failed}
      act={remove}
      whileBusy={
        saving && (
          <p role="status" className="mr-auto self-center text-muted">
            {describeProgress(saving)}. Keep this page open.
          </p>
        )
      }
    >
      <Problems problems={controlPlane.deleteProblems} />
      <Facts
        facts={{
          Policy: <PolicySummary controlPlane={shown} />,
          Destroyed: (
            <div className="grid gap-1">
              {destroys && (
                <p className="font-medium text-bad">Every {data}, and its snapshots. This cannot be undone.</p>
              )}
              {destroys && (
                <p>The cluster path is never given again, so a new control plane of this name gets another.</p>
              )}
              <p>
                The management namespace <code>{managementNamespace}</code> with its kubeconfig Secret, and the Endpoint
                and route made for it.
              </p>
              {named(true) && (
                <p>
                  Its blueprint&apos;s Registration <code>{named(true)}</code>.
                </p>
              )}
              {!registrations && <p>Any Registration that its blueprint made.</p>}
            </div>
          ),
          Kept: (
            <div className="grid gap-1">
              {!destroys && (
                <p>
                  Every {data}.
                  {holdsClaim &&
                    ' Recently deleted brings them back, with its snapshots. Kubeconfigs already handed out work until they expire.'}
                </p>
              )}
              {named(false) && (
                <p>
                  The Registrations <code>{named(false)}</code>, which stop resolving.
                </p>
              )}
              {!registrations && <p>Any other Registration, which stops resolving.</p>}
              {canSave && savesLast && <p>A last snapshot, for 30 days. Recently deleted can clone it.</p>}
              {destroys && registrations && !named(false) && !(canSave && savesLast) && <p>Nothing.</p>}
            </div>
          ),
        }}
      />
      {destroys && contents}
      {canSave && (
        <Checkbox value={savesLast} onChange={setSavesLast}>
          Take a last snapshot first, and keep it. Otherwise Destroy leaves no snapshot.
        </Checkbox>
      )}
    </ConfirmDialog>
  );
}
