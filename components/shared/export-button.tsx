import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Ref } from '@/lib/kube/object';
import { send } from '../api/client';
import { useAction } from '../api/use-action';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { download } from '../ui/download';

export function ExportButton({
  of,
  disabled,
  children,
}: {
  of: Partial<Ref>;
  disabled?: boolean;
  children: ReactNode;
}): ReactNode {
  const fileName = `${[of.namespace || 'platform', of.name].filter(Boolean).join('_')}.yaml`;
  const action = useAction({
    mutationFn: async () => download(fileName, await (await send('GET /export', { query: of })).text()),
  });
  return (
    <>
      <Button className="justify-self-start" disabled={disabled || action.isPending} onClick={() => action.mutate()}>
        <Download /> {children}
      </Button>
      {action.error && <Callout tone="bad">{action.error.message}</Callout>}
    </>
  );
}
