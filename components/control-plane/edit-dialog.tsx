import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import { editRequest } from '@/lib/control-planes/requests';
import { formatDuration, secondsIn } from '@/lib/duration';
import { labelChanges, labelsFromText, labelsToText } from '@/lib/kube/label-text';
import { mergePatched } from '@/lib/kube/merge-patch';
import { validate } from '@/lib/schemas/validate';
import { useClasses } from '../api/queries';
import { write } from '../api/use-change';
import { useControlPlane } from '../shared/control-plane-context';
import { SettingsFields, type Settings } from '../shared/settings-fields';
import { Callout } from '../ui/callout';
import { ChangeDialog } from '../ui/change-dialog';
import { TextField } from '../ui/field';
import { binder, check, fieldError, rebased } from '../ui/form';

function startFrom(base: ControlPlaneDetail): { base: ControlPlaneDetail; settings: Settings } {
  const { className = '', deletionPolicy, labels } = base;
  return {
    base,
    settings: {
      className,
      deletionPolicy: deletionPolicy.source === 'own' ? deletionPolicy.policy : '',
      labels: labelsToText(labels),
    },
  };
}

export function EditDialog(): ReactNode {
  const controlPlane = useControlPlane();
  // `base` stays as it was when the form opened, so that someone else's edit is a conflict and not overwritten.
  const [{ base, settings }, setForm] = useState(startFrom(controlPlane));
  const edit = (changes: Partial<Settings>): void => setForm({ base, settings: { ...settings, ...changes } });
  // A class with a maximum lifetime takes a control plane only with an expiry, so both are set in one edit.
  const [expiresIn, setExpiresIn] = useState('');
  const longest = useClasses()?.find(({ name }) => name === settings.className && name !== base.className)?.maxLifetime;
  const request = check(() =>
    validate(editRequest, {
      revision: base.revision,
      // Null would give one that has no class the default.
      className: settings.className || (base.className ? null : undefined),
      expiresIn: longest ? secondsIn(expiresIn, 'expiresIn') : undefined,
      deletionPolicy: settings.deletionPolicy || null,
      labels: labelChanges(labelsFromText(labelsToText(base.labels)), labelsFromText(settings.labels)),
    }),
  );

  function reload(): void {
    const latest = startFrom(controlPlane).settings;
    const labels = labelsToText(mergePatched(controlPlane.labels ?? {}, request.value?.labels ?? {}));
    setForm({ base: controlPlane, settings: { ...rebased(startFrom(base).settings, settings, latest), labels } });
  }

  return (
    <ChangeDialog
      title={`Edit ${base.name}`}
      change={request.value && write(`PATCH ${CP}/{name}`, { params: base, body: request.value })}
      fileName={`${base.name}.yaml`}
      onReload={reload}
    >
      {(result) => (
        <>
          <SettingsFields namespace={base.namespace} bind={binder(settings, edit, request.error)} />
          {longest && (
            <TextField
              label="Expires in"
              hint={`This class allows at most ${formatDuration(longest)}.${base.expiresAt ? ' Leave it empty to keep the present expiry.' : ''}`}
              value={expiresIn}
              onChange={setExpiresIn}
              error={fieldError(request.error, 'expiresIn')}
            />
          )}
          {result && result.names.hostname?.value !== base.names.hostname?.value && (
            <Callout tone="warn">
              Its external URL will change, so kubeconfigs that were already downloaded may stop working.
            </Callout>
          )}
        </>
      )}
    </ChangeDialog>
  );
}
