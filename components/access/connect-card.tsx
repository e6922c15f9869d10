'use client';

import { Download } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { LEVELS, type Level } from '@/lib/access/levels';
import { CP } from '@/lib/contract/call';
import { NO_NAMESPACE } from '@/lib/paths';
import { kubeconfigFileName } from '@/lib/schemas/control-plane';
import { call } from '../api/client';
import { useAction } from '../api/use-action';
import { useRefresh } from '../api/use-live-queries';
import { CliSetUp } from '../shared/cli-set-up';
import { useControlPlane } from '../shared/control-plane-context';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { CommandLine } from '../ui/command-line';
import { download } from '../ui/download';
import { SelectField } from '../ui/field';
import { useUrlState } from '../ui/use-url-state';

const LEVEL_HINTS: Record<Level, string> = {
  view: 'Reads everything but Secrets. It cannot write or exec.',
  admin: 'Does anything inside this control plane.',
};

export function levelHint(level: Level, { frozen }: { frozen?: boolean }): string {
  return frozen && level === 'admin' ? 'It is the same as view until the freeze is lifted.' : LEVEL_HINTS[level];
}

export function useNotReady(): string | undefined {
  const { ready, reason } = useControlPlane();
  // It takes a write inside the control plane to end an add-on's conflict.
  if (ready || reason === 'AddonFailed') return undefined;
  return 'You can connect once it is Ready. The top of its Overview says what it is waiting for.';
}

export function ConnectCard(): ReactNode {
  const params = useControlPlane();
  const { namespace, name, denied } = params;
  const [{ first }] = useUrlState<'first'>();
  const levels = LEVELS.filter((each) => !denied[each]);
  const [chosen, setLevel] = useState<Level>();
  const level = levels.find((each) => each === chosen) ?? levels.at(-1) ?? 'view';
  const fileName = kubeconfigFileName({ namespace, name: `${name}.${level}` });
  const reason = useNotReady() ?? denied[level];
  const refresh = useRefresh({ topic: 'control-plane', namespace, name });
  const get = useAction({
    async mutationFn() {
      const access = await call(`POST ${CP}/{name}/access`, { params, body: { level } });
      download(fileName, access.kubeconfig, 'application/octet-stream');
      await refresh();
      return { fileName };
    },
  });

  if (levels.length === 0) {
    return (
      <Card title="Connect as yourself">
        <p className="wrap-anywhere text-muted">
          To connect, ask an owner of {namespace} for the role reader or editor. {denied.view}
        </p>
      </Card>
    );
  }
  return (
    <Card title="Connect as yourself">
      {first && <p className="text-muted">Step 3 of 3. Download your kubeconfig, and run the command that appears.</p>}
      {reason && <Callout tone="info">{reason}</Callout>}
      <SelectField
        label="Level"
        hint={levelHint(level, params)}
        options={levels}
        value={level}
        onChange={(value) => setLevel(value as Level)}
      />
      <div className="grid grid-cols-1 gap-2">
        <p>With the CLI, which needs Node.js 20.9 or later. Do this once, and your access renews itself.</p>
        <CliSetUp />
        <CommandLine
          words={[
            'planedeck',
            'kubeconfig',
            name,
            '-n',
            namespace || NO_NAMESPACE,
            ...(level === levels.at(-1) ? [] : ['--level', level]),
          ]}
        />
      </div>
      <div className="grid grid-cols-1 gap-2">
        <div className="flex flex-wrap items-center justify-between gap-2">
          <p>Or with a file, which works for 12 hours.</p>
          <Button tone="primary" denied={reason} disabled={get.isPending} onClick={() => get.mutate()}>
            <Download /> {get.isPending ? 'Preparing…' : 'Download my kubeconfig'}
          </Button>
        </div>
        {get.error && <Callout tone="bad">{get.error.message}</Callout>}
        {get.data && <CommandLine words={['kubectl', '--kubeconfig', get.data.fileName, 'get', 'namespaces']} />}
      </div>
    </Card>
  );
}
