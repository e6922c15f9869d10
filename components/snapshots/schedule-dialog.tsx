import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { formatDuration } from '@/lib/duration';
import { SCHEDULE_LIMITS, scheduleIn } from '@/lib/schemas/lifetime';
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
  const request = check(() => (form.isOff ? null : scheduleIn(form.every, form.keep.trim() || '0')));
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
      {controlPlane.snapshotSchedules.some(({ source }) => source !== 'own') && (
        <p>This schedule runs beside the ones that are required of it, and changes nothing about those.</p>
      )}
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
