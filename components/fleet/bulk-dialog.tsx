import { use, useState, type ReactNode } from 'react';
import { bulkActionSchema, type BulkAction, type BulkJob, type BulkRequest } from '@/lib/bulk/api';
import { secondsIn } from '@/lib/duration';
import { AppError, isAppError } from '@/lib/errors';
import { count, plural } from '@/lib/numbers';
import { scheduleIn } from '@/lib/schemas/lifetime';
import { validate } from '@/lib/schemas/validate';
import { call, useCall } from '../api/client';
import { AS_TYPED, ON_DEMAND } from '../api/queries';
import { useAction } from '../api/use-action';
import { Dialog } from '../ui/dialog';
import { CloseDialog } from '../ui/dialog-button';
import { check, fieldError } from '../ui/form';
import { TextField } from '../ui/field';
import { PlanEffects, useAgreement } from '../ui/plan';
import { Loading } from '../ui/states';
import { BulkRows, keepLeftOut, VERBS } from './bulk-job';
import type { Chosen } from './selection';

const FIELDS: Partial<Record<BulkAction['type'], { label: string; hint: string; placeholder: string }>> = {
  label: {
    label: 'Labels',
    hint: 'key=value sets one and key- removes one, as with kubectl.',
    placeholder: 'team=payments, old-',
  },
  extend: {
    label: 'Expire in',
    hint: 'From now. It shortens no life, and gives no expiry to one that has none.',
    placeholder: '7d',
  },
  schedule: {
    label: 'Snapshot every',
    hint: 'This replaces their own schedules, and "never" removes those. What a class or a blueprint requires stays.',
    placeholder: '1d',
  },
};

function labelsIn(text: string): Record<string, string | null> {
  const entries = text
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((word) => {
      const [, key, value] = /^([^=]+)(?:=(.*)|-)$/.exec(word) ?? [];
      if (!key) throw new AppError('Invalid', `Write ${word}=VALUE to set it, or ${word}- to remove it.`);
      return [key, value ?? null] as const;
    });
  return Object.fromEntries(entries);
}

function actionOf(type: BulkAction['type'], text: string, keep: string): BulkAction {
  if (type === 'schedule')
    return { type, snapshotSchedule: /^never$/i.test(text.trim()) ? null : scheduleIn(text, keep) };
  if (type === 'label') return validate(bulkActionSchema, { type, labels: labelsIn(text) });
  if (type !== 'extend') return { type };
  return validate(bulkActionSchema, { type, expiresIn: secondsIn(text, 'expiresIn') });
}

interface Props {
  type: BulkAction['type'];
  controlPlanes: Chosen[];
  onStarted(job: BulkJob): void;
}

/** The preview changes only when a row leaves the selection, and the job gets just the objects that it shows. */
export function BulkDialog({ type, controlPlanes, onStarted }: Props): ReactNode {
  const close = use(CloseDialog);
  const [text, setText] = useState('');
  const [keep, setKeep] = useState('');
  const field = FIELDS[type];
  const request = field && !text.trim() ? undefined : check(() => actionOf(type, text, keep));
  const keepError = fieldError(request?.error, 'keep');
  const action = request?.value;
  const query = useCall('POST /bulk-previews', action ? { body: { action, controlPlanes } } : null, {
    ...AS_TYPED,
    ...ON_DEMAND,
  });
  const preview = action && query.data;
  const start = useAction({
    title: `${VERBS[type]} control planes`,
    async mutationFn(body: BulkRequest) {
      const job = await call('POST /bulk-changes', { body, query: { confirm: preview?.plan.confirmation } });
      keepLeftOut(job.id, preview?.items ?? []);
      return job;
    },
    onError: async (error) => isAppError(error, 'PlanChanged') && query.refetch(),
    onSuccess(job) {
      onStarted(job);
      close();
    },
  });
  const { targets = [], refused = 0, items = [] } = preview ?? {};
  const phrase = type === 'delete' && targets.length > 0 ? `delete ${targets.length}` : undefined;
  const { isAgreed, field: confirmation } = useAgreement(preview?.plan, phrase);
  const error = start.error ?? query.error;

  return (
    <Dialog
      title={`${VERBS[type]} control planes`}
      verb={preview ? `${VERBS[type]} ${plural(targets.length, 'control plane')}` : VERBS[type]}
      tone={confirmation ? 'danger' : 'primary'}
      canSubmit={targets.length > 0 && !query.isPlaceholderData && isAgreed}
      isBusy={start.isPending}
      refusal={error?.message}
      onSubmit={() => action && start.mutate({ action, targets })}
    >
      {field && (
        <TextField {...field} error={keepError ? undefined : request?.error?.message} value={text} onChange={setText} />
      )}
      {type === 'schedule' && (
        <TextField
          label="Snapshots kept"
          inputMode="numeric"
          placeholder="7"
          error={keepError}
          value={keep}
          onChange={setKeep}
        />
      )}
      {action && query.isPending && <Loading />}
      {preview && (
        <>
          <p role="status">
            Of {count(items.length)}, {count(targets.length)} would be {type === 'delete' ? 'deleted' : 'changed'} and{' '}
            {count(refused)} refused.
          </p>
          <PlanEffects plan={preview.plan} />
          <BulkRows rows={items} pending={type === 'delete' ? 'To delete' : 'To change'} />
        </>
      )}
      {confirmation}
    </Dialog>
  );
}
