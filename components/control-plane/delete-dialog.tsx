import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { listSome } from '@/lib/text';
import { call, useCall } from '../api/client';
import { useControlPlane } from '../shared/control-plane-context';
import { Facts } from '../ui/card';
import { ConfirmDialog } from '../ui/confirm-dialog';
import { Problems } from '../ui/problems';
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

  return (
    <ConfirmDialog
      title={`Delete ${name}`}
      name={name}
      verb={destroys ? 'Delete and destroy its data' : 'Delete'}
      blocked={controlPlane.deleteProblems.length > 0}
      act={() => call(`DELETE ${CP}/{name}`, { params: shown, query: { uid, policy: deletionPolicy.policy } })}
    >
      <Problems problems={controlPlane.deleteProblems} />
      <Facts
        facts={{
          Policy: <PolicySummary controlPlane={shown} />,
          Destroyed: (
            <div className="grid gap-1">
              {destroys && <p className="font-medium text-bad">Every {data}. This cannot be undone.</p>}
              {destroys && (
                <p>The cluster path is never given again, so a new control plane of this name gets another.</p>
              )}
              <p>
                The namespace <code>{managementNamespace}</code> with its kubeconfig Secret, and the Endpoint and route
                made for it.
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
                    ' Creating this name here again brings them back. Kubeconfigs already handed out work until they expire.'}
                </p>
              )}
              {named(false) && (
                <p>
                  The Registrations <code>{named(false)}</code>, which stop resolving.
                </p>
              )}
              {!registrations && <p>Any other Registration, which stops resolving.</p>}
              {destroys && registrations && !named(false) && <p>Nothing.</p>}
            </div>
          ),
        }}
      />
      {destroys && contents}
    </ConfirmDialog>
  );
}
