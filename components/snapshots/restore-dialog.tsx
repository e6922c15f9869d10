import { useQuery } from '@tanstack/react-query';
import { use, useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { compareText } from '@/lib/kube/object';
import { count, plural } from '@/lib/numbers';
import type { RestoreView } from '@/lib/snapshots/api';
import { describeCounts, describeItem } from '@/lib/snapshots/words';
import { call, callKey, useCall } from '../api/client';
import { ON_DEMAND } from '../api/queries';
import { useAction } from '../api/use-action';
import { useControlPlane } from '../shared/control-plane-context';
import { Callout } from '../ui/callout';
import { Dialog } from '../ui/dialog';
import { CloseDialog } from '../ui/dialog-button';
import { Checkbox } from '../ui/field';
import { binder } from '../ui/form';
import { TextField } from '../ui/labelled-fields';
import { Loading } from '../ui/states';
import { JobReport } from './job-report';

const ACTIONS = { remove: 'Removed', change: 'Changed', create: 'Created' };

type Change = RestoreView['changes'][number];

/** Shows what a restore would do before it offers to do it. */
export function RestoreDialog({ snapshot, isUndo = false }: { snapshot: string; isUndo?: boolean }): ReactNode {
  const { namespace, name } = useControlPlane();
  const params = { namespace, name };
  const [form, setForm] = useState({ prune: isUndo, namespaces: '' });
  const [asked, setAsked] = useState(form);
  const [picked, setPicked] = useState<Change[]>([]);
  const bind = binder(form, (changes) => setForm({ ...form, ...changes }));

  const namespaces = asked.namespaces.split(/[\s,]+/).filter(Boolean);
  const body = { snapshot, prune: asked.prune, namespaces: namespaces.length > 0 ? namespaces : undefined };
  const input = { params, body: { ...body, dryRun: true } };
  const begun = useQuery({
    queryKey: callKey(`POST ${CP}/{name}/restores`, input),
    queryFn: () => call(`POST ${CP}/{name}/restores`, input),
    ...ON_DEMAND,
    meta: { follows: 'nothing' },
  });
  const followed = useCall(
    `GET ${CP}/{name}/restores/{id}`,
    begun.data ? { params: { ...params, ...begun.data } } : null,
    {
      refetchInterval: ({ state }) => state.data?.phase === 'Running' && 1_000,
    },
  );
  const preview = followed.data;
  const objects = picked.map(({ type, namespace: its, name: called = '' }) => ({ type, namespace: its, name: called }));
  const restore = useAction({
    title: `Restoring ${name}`,
    mutationFn: () =>
      call(`POST ${CP}/{name}/restores`, {
        params,
        body: picked.length > 0 ? { ...body, namespaces: undefined, objects } : body,
      }),
    onSuccess: use(CloseDialog),
  });

  function compare(next: typeof form): void {
    setForm(next);
    setAsked(next);
    setPicked([]);
  }
  const isOutdated = form.namespaces !== asked.namespaces;
  const error = restore.error ?? begun.error ?? followed.error;
  return (
    <Dialog
      title={isUndo ? `Undo a restore of ${name}` : `Restore ${name}`}
      verb={isOutdated ? 'Preview' : picked.length > 0 ? `Restore ${plural(picked.length, 'object')}` : 'Restore'}
      canSubmit={isOutdated || preview?.phase === 'Succeeded'}
      isBusy={restore.isPending}
      refusal={error && <Callout tone="bad">{error.message}</Callout>}
      onSubmit={() => (isOutdated ? compare(form) : restore.mutate())}
    >
      <p>
        From the snapshot <code>{snapshot}</code>. Planedeck takes another snapshot first, so this can be undone.
      </p>
      <TextField
        label="Only these namespaces"
        hint="Separated by commas. Leave it empty for everything."
        {...bind('namespaces')}
      />
      <Checkbox value={form.prune} onChange={(prune) => compare({ ...form, prune })}>
        Prune: also remove what has been created since
      </Checkbox>
      {!error && !preview && <Loading />}
      {preview && !isOutdated && <JobReport job={preview} />}
      {preview?.phase === 'Succeeded' && !isOutdated && (
        <ChangeList preview={preview} picked={picked} onPick={setPicked} />
      )}
    </Dialog>
  );
}

function ChangeList({
  preview: { changes, counts },
  picked,
  onPick,
}: {
  preview: RestoreView;
  picked: Change[];
  onPick(picked: Change[]): void;
}): ReactNode {
  if (changes.length === 0)
    return (
      <Callout tone="info">
        Nothing would change: all {count(counts.unchanged)} objects are as the snapshot has them.
      </Callout>
    );
  return (
    <>
      <p>
        <span className="font-medium">{describeCounts(counts)}.</span>{' '}
        <span className="text-muted">Tick objects to restore only those.</span>
      </p>
      {(['remove', 'change', 'create'] as const).map((action) => {
        const listed = changes
          .filter((each) => each.action === action)
          .sort((a, b) => compareText(describeItem(a), describeItem(b)));
        return (
          listed.length > 0 && (
            <fieldset key={action} className="grid min-w-0 gap-1">
              <legend className={action === 'remove' ? 'mb-1 font-medium text-bad' : 'mb-1 font-medium'}>
                {ACTIONS[action]}
              </legend>
              {listed.map((change) => (
                <Checkbox
                  key={describeItem(change)}
                  value={picked.includes(change)}
                  onChange={(isOn) => onPick(isOn ? [...picked, change] : picked.filter((each) => each !== change))}
                >
                  <code className="wrap-anywhere">{describeItem(change)}</code>
                </Checkbox>
              ))}
              {counts[action] > listed.length && (
                <p className="text-muted">
                  And {count(counts[action] - listed.length)} more. Name a namespace to see those.
                </p>
              )}
            </fieldset>
          )
        );
      })}
    </>
  );
}
