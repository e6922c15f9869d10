import { Download } from 'lucide-react';
import { useEffect, useEffectEvent, type ReactNode } from 'react';
import type { Ref } from '@/lib/kube/object';
import { send } from '../api/client';
import { useAction } from '../api/use-action';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { download } from '../ui/download';

interface Props {
  disabled?: boolean;
  children: ReactNode;
}

interface DownloadProps extends Props {
  fileName: string;
  request(): Promise<Response>;
  /** When this changes, the last failure was about something else, and is taken down. */
  about?: string;
}

export function DownloadButton({ about, fileName, request, disabled, children }: DownloadProps): ReactNode {
  const action = useAction({
    async mutationFn() {
      const file = await (await request()).blob();
      // Without the byte order mark, Excel reads a CSV file in the computer's own encoding.
      download(fileName, new Blob(fileName.endsWith('.csv') ? ['\ufeff', file] : [file]), file.type);
    },
  });
  const forgetFailure = useEffectEvent(() => action.isError && action.reset());
  useEffect(() => void forgetFailure(), [about]);
  return (
    <>
      <Button className="justify-self-start" disabled={disabled || action.isPending} onClick={() => action.mutate()}>
        <Download /> {children}
      </Button>
      {action.error && <Callout tone="bad">{action.error.message}</Callout>}
    </>
  );
}

export function ExportButton({ of, ...button }: Props & { of: Partial<Ref> }): ReactNode {
  const fileName = `${[of.namespace || 'platform', of.name].filter(Boolean).join('_')}.yaml`;
  return <DownloadButton {...button} fileName={fileName} request={() => send('GET /export', { query: of })} />;
}
