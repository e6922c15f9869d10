import { CP } from '@/lib/contract/call';
import { compareText } from '@/lib/kube/object';
import { count, plural } from '@/lib/numbers';
import type { RestoreView } from '@/lib/snapshots/api';
import type { Chosen } from '@/lib/snapshots/selection';
import { describeCounts, isUnderWay } from '@/lib/snapshots/words';
import { describeItem, partsOf } from '@/lib/snapshots/item';
import { listSome } from '@/lib/text';
import { use, useEffect, useState, type ReactNode } from 'react';
import { call } from '../api/client';
import { useAction } from '../api/use-action';
import { useControlPlane } from '../shared/control-plane-context';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Dialog } from '../ui/dialog';
import { CloseDialog } from '../ui/dialog-button';
import { Checkbox, TextField } from '../ui/field';
import { binder } from '../ui/form';
import { PlanEffects, useAgreement } from '../ui/plan';
import { Loading } from '../ui/states';
import { JobReport } from './job-report';
import { usePreview, useRestore } from './use-restore';

const ACTIONS = { remove: 'To remove', change: 'To change', create: 'To create' };

type Change = RestoreView['changes'][number];

interface Props {
  snapshot: string;
  /** What an earlier restore was limited to. */
  scope?: Chosen;
  isUndo?: boolean;
  /** An earlier try could not store the snapshot to undo it with. */
  lacksUndo?: boolean;
}

const isSame = (a: Change, b: Change): boolean => describeItem(a) === describeItem(b);

/** A namespace that goes takes its contents with it. */
const isWholeNamespace = ({ type, action }: Change): boolean => type === 'namespaces' && action === 'remove';

/** Shows what a restore would do before it offers to do it. */
export function RestoreDialog({ snapshot, scope = {}, isUndo = false, lacksUndo = false }: Props): ReactNode {
  const { namespace, name } = useControlPlane();
  const params = { namespace, name };
  const [form, setForm] = useState({ prune: isUndo, namespaces: scope.namespaces?.join(', ') ?? '' });
  const [asked, setAsked] = useState(form);
  const [picked, setPicked] = useState<Change[]>([]);
  const [round, setRound] = useState(0);
  const [withoutUndo, setWithoutUndo] = useState(false);
  const close = use(CloseDialog);
  const bind = binder(form, (changes) => setForm({ ...form, ...changes }));

  const namespaces = asked.namespaces.split(/[\s,]+/).filter(Boolean);
  const body = {
    snapshot,
    prune: asked.prune,
    withoutUndo: withoutUndo || undefined,
    namespaces: namespaces.length > 0 ? namespaces : undefined,
    objects: scope.objects,
  };
  const orNone = <T,>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);
  const ticked = {
    namespaces: orNone(picked.flatMap((each) => (isWholeNamespace(each) && each.name) || [])),
    objects: orNone(
      picked.flatMap((each) =>
        isWholeNamespace(each) ? [] : { type: each.type, namespace: each.namespace, name: each.name ?? '' },
      ),
    ),
  };
  const isPicking = picked.length > 0;
  const request = isPicking ? { ...body, ...ticked } : body;
  const whole = usePreview(params, body, { round });
  // What follows from the ticked changes is known only from a preview of those alone.
  const part = usePreview(params, request, { round, isTicked: true, enabled: isPicking });
  const preview = whole.job;
  const planned = isPicking ? part.job : preview;
  const plan = planned?.phase === 'Succeeded' ? planned.plan : undefined;
  const { isAgreed, field } = useAgreement(plan);

  const removals = plan ? (planned?.counts.remove ?? 0) : 0;
  const kept = picked.filter(({ action }) => action !== 'remove').length;
  const andRemove = removals > 0 ? `, and remove ${count(removals)}` : '';
  const verb = !isPicking
    ? `${isUndo ? 'Undo' : 'Restore'}${andRemove}`
    : kept > 0
      ? `Restore ${plural(kept, 'object')}${andRemove}`
      : `Remove ${plan ? plural(removals, 'object') : 'objects'}`;
  const restore = useAction({
    title: `Restoring ${name}`,
    mutationFn: () =>
      call(`POST ${CP}/{name}/restores`, { params, body: request, query: { confirm: plan?.confirmation } }),
  });

  // The dialog stays until the job has checked the plan and taken its undo, so that it can say what stops either.
  const begun = useRestore(params, restore.data?.id);
  const [grownFor, setGrownFor] = useState<string>();
  const isRefused = begun.job?.phase === 'Failed' && !isUnderWay(begun.job);
  const [offersNoUndo, setOffersNoUndo] = useState(lacksUndo);
  if (begun.job?.undoFailed && !offersNoUndo) setOffersNoUndo(true);
  if (isRefused && begun.job?.planChanged && grownFor !== begun.job.id) {
    setGrownFor(begun.job.id);
    setRound(round + 1);
  }
  const hasPassed = begun.job !== undefined && isUnderWay(begun.job);
  useEffect(() => {
    if (hasPassed) close();
  }, [hasPassed, close]);
  const isChecking = restore.isSuccess && !isRefused;

  function compare(next: typeof form): void {
    setForm(next);
    setAsked(next);
    setPicked([]);
  }
  function chooseUndo(isLeftOut: boolean): void {
    setWithoutUndo(isLeftOut);
    restore.reset();
  }
  const isOutdated = form.namespaces !== asked.namespaces;
  const error = restore.error ?? begun.error ?? whole.error ?? (isPicking ? part.error : null);
  const advice = begun.job?.planChanged ? ' Read the new plan, and confirm again.' : '';
  const refusal = error?.message ?? (isRefused && `${begun.job?.error}${advice}`);
  return (
    <Dialog
      title={isUndo ? `Undo a restore of ${name}` : `Restore ${name}`}
      verb={isOutdated ? 'Preview' : verb}
      tone={field && !isOutdated ? 'danger' : 'primary'}
      canSubmit={!isChecking && (isOutdated || isAgreed)}
      isBusy={restore.isPending}
      dismissal={isChecking ? 'Close' : undefined}
      refusal={
        refusal ||
        (isChecking && (
          <p role="status" className="text-muted">
            The restore has begun, and is checking its plan. It goes on if you close this.
          </p>
        ))
      }
      wayOn={begun.job?.undoFailed && <Button onClick={() => chooseUndo(true)}>Go on without an undo</Button>}
      onSubmit={() => (isOutdated ? compare(form) : restore.mutate())}
    >
      <p>
        From the snapshot <code>{snapshot}</code>.
        {!withoutUndo && ' Planedeck takes another snapshot first, so this can be undone.'}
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
      {offersNoUndo && (
        <Checkbox value={withoutUndo} onChange={chooseUndo}>
          Take no snapshot first. The restore then cannot be undone
        </Checkbox>
      )}
      {!error && !preview && <Loading />}
      {preview && !isOutdated && <JobReport job={preview} />}
      {preview?.phase === 'Succeeded' && !isOutdated && (
        <ChangeList preview={preview} picked={picked} onPick={setPicked} />
      )}
      {isPicking && !isOutdated && !plan && (part.job ? <JobReport job={part.job} /> : !error && <Loading />)}
      {plan && !isOutdated && <PlanEffects plan={plan} />}
      {!isOutdated && field}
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
        <span className="font-medium">Restoring all of it means {describeCounts(counts)}.</span>{' '}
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
                  value={picked.some((each) => isSame(each, change))}
                  onChange={(isOn) =>
                    onPick(isOn ? [...picked, change] : picked.filter((each) => !isSame(each, change)))
                  }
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
