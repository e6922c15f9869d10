import { use, type ReactNode } from 'react';
import { urlOf } from '@/lib/contract/client';
import type { SnapshotView } from '@/lib/snapshots/api';
import { send } from '../api/client';
import { useAction } from '../api/use-action';
import { Dialog } from '../ui/dialog';
import { CloseDialog } from '../ui/dialog-button';

const FILE = 'GET /namespaces/{namespace}/snapshots/{id}/file';

export function DownloadSnapshotDialog({ snapshot: { namespace, id } }: { snapshot: SnapshotView }): ReactNode {
  const close = use(CloseDialog);
  const params = { namespace, id };
  const download = useAction({
    title: `Downloading the snapshot ${id}`,
    // The browser streams a link to disk, but would not show why it was refused. So a dry run comes first.
    mutationFn: () => send(FILE, { params, query: { dryRun: true } }),
    onSuccess() {
      Object.assign(document.createElement('a'), { href: urlOf(FILE, { params }), download: '' }).click();
      close();
    },
  });
  return (
    <Dialog
      title={`Download the snapshot ${id}`}
      verb="Download"
      canSubmit
      isBusy={download.isPending}
      whileBusy="Checking the file."
      refusal={download.error?.message}
      onSubmit={() => download.mutate()}
    >
      <p>
        <strong>The file is not encrypted, and it holds the control plane&apos;s Secrets.</strong> Keep it where only
        you can read it. Activity records the download.
      </p>
      <p className="text-muted">You can upload it to a tenant of any Planedeck, and clone or restore it there.</p>
    </Dialog>
  );
}
