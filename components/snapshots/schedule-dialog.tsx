import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { formatDuration, secondsIn } from '@/lib/duration';
import { AppError } from '@/lib/errors';
import { SCHEDULE_LIMITS, type Schedule } from '@/lib/schemas/lifetime';
import { write } from '../api/use-change';
import { useControlPlane } from '../shared/control-plane-context';
import { ChangeDialog } from '../ui/change-dialog';
import { Checkbox, TextField } from '../ui/field';
import { binder, check } from '../ui/form';

export function ScheduleDialog(): ReactNode {
  const controlPlane = useControlPlane();
  const { name, snapshotSchedule: current } = controlPlane;
  const { every, keep } = current ?? { every: 86_400, keep: SCHEDULE_LIMITS.usualKeep };
  const [form, setForm] = useState({ every: formatDuration(every), keep: String(keep), isOff: false });
  const request = check(() => (form.isOff ? null : scheduleFrom(form)));
  const bind = binder(form, (changes) => setForm({ ...form, ...changes }), request.error);
  return (
    <ChangeDialog
      title={`Schedule snapshots of ${name}`}
      change={
        request.error
          ? undefined
          : write(`PATCH ${CP}/{name}`, { params: controlPlane, body: { snapshotSchedule: request.value } })
      }
      fileName={`${name}.yaml`}
    >
      {!form.isOff && (
        <div className="grid gap-4 sm:grid-cols-2">
          <TextField label="Every" hint="Such as 6h or 1d. The first is taken at once." {...bind('every')} />
          <TextField label="Keep" inputMode="numeric" hint="Older scheduled snapshots are erased." {...bind('keep')} />
        </div>
      )}
      {current && <Checkbox {...bind('isOff')}>Stop the schedule, and keep the snapshots that it took</Checkbox>}
    </ChangeDialog>
  );
}

function scheduleFrom(form: Record<'every' | 'keep', string>): Schedule {
  const { shortest, mostKept } = SCHEDULE_LIMITS;
  const [every = 0, keep] = [secondsIn(form.every, 'every'), Number(form.keep)];
  if (every < shortest)
    throw new AppError('Invalid', `It must be ${formatDuration(shortest)} or more.`, { field: 'every' });
  if (Number.isInteger(keep) && keep >= 1 && keep <= mostKept) return { every, keep };
  throw new AppError('Invalid', `It must be a number from 1 to ${mostKept}.`, { field: 'keep' });
}
