'use client';

import clsx from 'clsx';
import { Download } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { LEVEL_ALLOWS, LEVELS, type Level } from '@/lib/access/levels';
import { CP } from '@/lib/contract/call';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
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
import { Fold } from '../ui/section';
import { useUrlState } from '../ui/use-url-state';

const ADMIN_WHILE_FROZEN = 'It is the same as view until the freeze is lifted.';

export function LevelField(props: {
  options: readonly Level[];
  value: Level;
  onChange(level: Level): void;
}): ReactNode {
  const { value, onChange } = props;
  const isHeldBack = useControlPlane().frozen && value === 'admin';
  const hint = isHeldBack ? ADMIN_WHILE_FROZEN : `It can ${LEVEL_ALLOWS[value]}.`;
  return <SelectField {...props} label="Level" hint={hint} onChange={(level) => onChange(level as Level)} />;
}

export function useNotReady(): string | undefined {
  const { ready, reason, holdsClaim } = useControlPlane();
  if (ready && !holdsClaim) return 'Nobody can connect, because it does not hold the claim on its cluster path.';
  // It takes a write inside the control plane to end an add-on's conflict.
  if (ready || reason === 'AddonFailed') return undefined;
  return 'You can connect once it is Ready.';
}

const CLI_NEEDS = 'The CLI needs Node.js 20.9 or later.';

/** The levels that the user may connect at, the highest last. */
const levelsOf = ({ denied }: ControlPlaneDetail): Level[] => LEVELS.filter((each) => !denied[each]);

/** The Overview's short form, at the highest level that the user has. */
export function QuickConnect(): ReactNode {
  const controlPlane = useControlPlane();
  const level = levelsOf(controlPlane).at(-1);
  const notReady = useNotReady();
  return (
    <section aria-label="Connect" className="grid grid-cols-1 gap-2 rounded-xl border bg-surface px-4 py-3.5">
      <div className="flex flex-wrap items-baseline gap-x-3">
        <h2 className="text-base font-semibold tracking-tight">Connect</h2>
        {level && (
          <p className="text-muted">
            {notReady ?? `This adds it to your kubeconfig, with ${level} access that renews itself.`}
            {!notReady && controlPlane.frozen && level === 'admin' && ` ${ADMIN_WHILE_FROZEN}`}
          </p>
        )}
      </div>
      {level ? (
        <>
          <KubeconfigCommand level={level} />
          <FileDownload level={level}>
            <div className="min-w-0 flex-1 basis-72 self-start pt-1">
              <Fold label="Setting up the CLI" summary="First time? Install the CLI and sign in">
                <CliSetUp />
                <p className="text-muted">{CLI_NEEDS}</p>
              </Fold>
            </div>
          </FileDownload>
        </>
      ) : (
        <CannotConnect />
      )}
    </section>
  );
}

export function ConnectCard(): ReactNode {
  const controlPlane = useControlPlane();
  const [{ first }] = useUrlState<'first'>();
  const levels = levelsOf(controlPlane);
  const [chosen, setLevel] = useState<Level>();
  const level = levels.find((each) => each === chosen) ?? levels.at(-1);
  const notReady = useNotReady();
  if (!level) {
    return (
      <Card title="Connect as yourself">
        <CannotConnect />
      </Card>
    );
  }
  return (
    <Card title="Connect as yourself">
      {first && <p className="text-muted">Step 3 of 3. Download your kubeconfig, and run the command that appears.</p>}
      {notReady && <Callout tone="info">{notReady} Its Overview says more.</Callout>}
      <LevelField options={levels} value={level} onChange={setLevel} />
      <div className="grid grid-cols-1 gap-2">
        <p>Run these commands once, and your access renews itself. {CLI_NEEDS}</p>
        <CliSetUp />
        <KubeconfigCommand level={level} />
      </div>
      <FileDownload level={level} tone="primary" />
    </Card>
  );
}

function CannotConnect(): ReactNode {
  const { denied } = useControlPlane();
  return <p className="wrap-anywhere text-muted">You may not connect to it. {denied.view}</p>;
}

function KubeconfigCommand({ level }: { level: Level }): ReactNode {
  const controlPlane = useControlPlane();
  const { namespace, name } = controlPlane;
  const flags = level === levelsOf(controlPlane).at(-1) ? [] : ['--level', level];
  return <CommandLine words={['planedeck', 'kubeconfig', name, '-n', namespace || NO_NAMESPACE, ...flags]} />;
}

/** `children` share the button's line. */
function FileDownload({ level, tone, children }: { level: Level; tone?: 'primary'; children?: ReactNode }): ReactNode {
  const params = useControlPlane();
  const { namespace, name } = params;
  const fileName = kubeconfigFileName({ namespace, name: `${name}.${level}` });
  const refresh = useRefresh({ topic: 'control-plane', namespace, name });
  const notReady = useNotReady();
  const get = useAction({
    async mutationFn() {
      const access = await call(`POST ${CP}/{name}/access`, { params, body: { level } });
      download(fileName, access.kubeconfig, 'application/octet-stream');
      await refresh();
      return { fileName };
    },
  });
  return (
    <div className="grid grid-cols-1 gap-2">
      <div className="flex flex-wrap items-start gap-x-6 gap-y-2">
        {children}
        <div className={clsx('flex flex-wrap items-center justify-between gap-x-3 gap-y-2', !children && 'flex-1')}>
          <p className={clsx(children && 'text-muted')}>Or use a file, which works for 12 hours.</p>
          <Button tone={tone} denied={notReady} disabled={get.isPending} onClick={() => get.mutate()}>
            <Download /> {get.isPending ? 'Preparing…' : 'Download my kubeconfig'}
          </Button>
        </div>
      </div>
      {get.error && <Callout tone="bad">{get.error.message}</Callout>}
      {get.data && <CommandLine words={['kubectl', '--kubeconfig', get.data.fileName, 'get', 'namespaces']} />}
    </div>
  );
}
