import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { call, useCall } from '../api/client';
import { useAction } from '../api/use-action';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { download } from '../ui/download';

const HEADLINES: Partial<Record<string, string>> = {
  none: 'No snapshot is taken until their key has been downloaded',
  'only-in-cluster': 'The key of the snapshots has never been downloaded',
};

/** Downloads the key that Planedeck makes. It shows nothing where the key was given, or snapshots are off. */
export function KeyCard({ onDone }: { onDone(): void }): ReactNode {
  const { data: { state } = {}, refetch } = useCall('GET /snapshot-key', {});
  const save = useAction({
    title: 'The download of the key',
    mutationFn: () => call('POST /snapshot-key/downloads', {}),
    onSuccess({ fileName, text }) {
      download(fileName, text, 'text/plain');
      void refetch().then(onDone);
    },
  });
  if (!state || state === 'given' || state === 'unreadable') return null;
  const headline = HEADLINES[state];
  const button = (
    <Button tone={headline ? 'primary' : undefined} disabled={save.isPending} onClick={() => save.mutate()}>
      <Download aria-hidden /> Download the key
    </Button>
  );
  return (
    <>
      <Callout tone={headline ? 'warn' : 'info'} title={headline} action={button}>
        If this cluster is lost, its snapshots can be read only with a copy of their key. The key decrypts every
        tenant&apos;s Secrets, so keep it safe, and apart from the store.
      </Callout>
      {save.error && <Callout tone="bad">{save.error.message}</Callout>}
    </>
  );
}
