import { CP } from '@/lib/contract/call';
import { compareText } from '@/lib/kube/object';
import { count, plural } from '@/lib/numbers';
import type { RestoreView } from '@/lib/snapshots/api';
import type { Chosen } from '@/lib/snapshots/selection';
import { describeCounts, describeItem, partsOf } from '@/lib/snapshots/words';
import { listSome } from '@/lib/text';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, use, useState } from 'react';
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

const ACTIONS = { remove: 'To remove', change: 'To change', create: 'To create' };

type Change = RestoreView['changes'][number];

interface Props {
  snapshot: string;
  /** What an earlier restore was limited to. */
  scope?: Chosen;
  isUndo?: boolean;
}

/** A namespace that goes takes its contents with it. */
const isWholeNamespace = ({ type, action }: Change): boolean => type === 'namespaces' && action === 'remove';

/** Shows what a restore would do before it offers to do it. */
export function RestoreDialog({ snapshot, scope = {}, isUndo = false }: Props): ReactNode {
  const { namespace, name } = useControlPlane();
  const params = { namespace, name };
  const [form, setForm] = useState({ prune: isUndo, namespaces: scope.namespaces?.join(', ') ?? '' });
  const [asked, setAsked] = useState(form);
  const [picked, setPicked] = useState<Change[]>([]);
  const bind = binder(form, (changes) => setForm({ ...form, ...changes }));

  const namespaces = asked.namespaces.split(/[\s,]+/).filter(Boolean);
  const body = {
    snapshot,
    prune: asked.prune,
    namespaces: namespaces.length > 0 ? namespaces : undefined,
    objects: scope.objects,
  };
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
  const orNone = <T,>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);
  const ticked = {
    namespaces: orNone(picked.flatMap((each) => (isWholeNamespace(each) && each.name) || [])),
    objects: orNone(
      picked.flatMap((each) =>
        isWholeNamespace(each) ? [] : { type: each.type, namespace: each.namespace, name: each.name ?? '' },
      ),
    ),
  };
  const removals =
    picked.length > 0 ? picked.filter(({ action }) => action === 'remove').length : (preview?.counts.remove ?? 0);
  const kept = picked.length - removals;
  const verb =
    picked.length === 0
      ? `${isUndo ? 'Undo' : 'Restore'}${removals > 0 ? `, and remove ${count(removals)}` : ''}`
      : kept > 0
        ? `Restore ${plural(kept, 'object')}${removals > 0 ? `, and remove ${count(removals)}` : ''}`
        : `Remove ${plural(removals, 'object')}`;
  const restore = useAction({
    title: `Restoring ${name}`,
    mutationFn: () =>
      call(`POST ${CP}/{name}/restores`, {
        params,
        body: picked.length > 0 ? { ...body, ...ticked } : body,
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
      verb={isOutdated ? 'Preview' : verb}
      tone={removals > 0 && !isOutdated ? 'danger' : 'primary'}
      canSubmit={isOutdated || preview?.phase === 'Succeeded'}
      isBusy={restore.isPending}
      refusal={error && <Callout tone="bad">{error.message}</Callout>}
      onSubmit={() => (isOutdated ? compare(form) : restore.mutate())}
    >
      <p>
        From the snapshot <code>{snapshot}</code>. Planedeck takes another snapshot first, so this can be undone.
      </p>
      {scope.objects && <p>As before, only {listSome(partsOf({ objects: scope.objects }))}.</p>}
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
        <span className="font-medium">All of it would leave {describeCounts(counts)}.</span>{' '}
        <span className="text-muted">Tick changes to make only those.</span>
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
                  {isWholeNamespace(change) && ', with everything in it'}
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
