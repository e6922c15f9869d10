import { use, type ReactNode } from 'react';
import { subjectOf } from '@/lib/jobs/words';
import { call, useCall } from '../api/client';
import { useAction, useAnnouncements } from '../api/use-action';
import { Dialog } from '../ui/dialog';
import { CloseDialog } from '../ui/dialog-button';
import { Loaded } from '../ui/states';

/** Says what cancelling a job of any kind would leave, and afterwards announces what it did leave. */
export function CancelJobDialog({ id, onDone }: { id: string; onDone?(): unknown }): ReactNode {
  const close = use(CloseDialog);
  const [, announce] = useAnnouncements();
  const jobs = useCall('GET /jobs', {}, { staleTime: 0, refetchOnMount: 'always' });
  const job = jobs.data?.items.find((each) => each.id === id);
  const cancel = useAction({
    title: `Cancelling the job ${id}`,
    mutationFn: () => call('DELETE /jobs/{id}', { params: { id } }),
    onSuccess({ kind, outcome }) {
      announce(`The ${kind} ${id} has stopped. ${outcome}`);
      onDone?.();
      close();
    },
  });
  const absent = jobs.isFetching || cancel.isPending ? 'Loading…' : 'It has already ended.';
  return (
    <Dialog
      title={`Cancel the ${job?.kind ?? 'job'} ${id}${job?.controlPlane ? ` of ${subjectOf(job)}` : ''}`}
      verb="Cancel it"
      dismissal="Close"
      tone="danger"
      canSubmit={job !== undefined}
      isBusy={cancel.isPending}
      whileBusy="Waiting for it to stop."
      refusal={cancel.error?.message}
      onSubmit={() => cancel.mutate()}
    >
      <Loaded query={jobs}>{() => <p>{job?.ifCancelled ?? absent}</p>}</Loaded>
    </Dialog>
  );
}
