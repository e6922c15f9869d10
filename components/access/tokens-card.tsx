import type { UseQueryResult } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { AccessList, NewAccess } from '@/lib/access/api';
import { LEVELS, type Level } from '@/lib/access/levels';
import { CP } from '@/lib/contract/call';
import { labelFault } from '@/lib/kube/dns';
import { kubeconfigFileName } from '@/lib/schemas/control-plane';
import { call } from '../api/client';
import { useAction } from '../api/use-action';
import { useRefresh } from '../api/use-live-queries';
import { useControlPlane } from '../shared/control-plane-context';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { CommandLine } from '../ui/command-line';
import { Dialog } from '../ui/dialog';
import { DialogButton } from '../ui/dialog-button';
import { download } from '../ui/download';
import { Identifier } from '../ui/identifier';
import { SelectField, TextField } from '../ui/field';
import { Loaded } from '../ui/states';
import { RelativeTime } from '../ui/time';
import { LevelField, useNotReady } from './connect';
import { TokenTable } from './token-table';

const DAY = 86_400;
const LIFETIMES: Record<string, number> = {
  '1 day': DAY,
  '7 days': 7 * DAY,
  '30 days': 30 * DAY,
  '90 days': 90 * DAY,
  '1 year': 365 * DAY,
};

export function TokensCard({ access }: { access: UseQueryResult<AccessList> }): ReactNode {
  const { namespace, name, denied } = useControlPlane();
  const refresh = useRefresh({ topic: 'control-plane', namespace, name });
  const notReady = useNotReady();
  return (
    <Card
      title={denied.tokens ? 'Your tokens' : 'Tokens'}
      flush
      action={
        <DialogButton denied={denied.tokens ?? notReady} dialog={<NewTokenDialog onMade={refresh} />}>
          <Plus /> New named token
        </DialogButton>
      }
    >
      <Loaded query={access}>
        {({ items }) => (
          <TokenTable
            rows={items.map((item) => ({ ...item, controlPlane: { namespace, name } }))}
            onRevoked={refresh}
          />
        )}
      </Loaded>
    </Card>
  );
}

function NewTokenDialog({ onMade }: { onMade(): unknown }): ReactNode {
  const params = useControlPlane();
  const [typed, setTyped] = useState('');
  const [level, setLevel] = useState<Level>('view');
  const [lifetime, setLifetime] = useState('90 days');
  const name = typed.trim();
  const fault = name ? labelFault(name) : undefined;
  const make = useAction({
    title: `Making the token ${name}`,
    mutationFn: () =>
      call(`POST ${CP}/{name}/access`, { params, body: { name, level, expiresIn: LIFETIMES[lifetime] } }),
    onSuccess: onMade,
    gcTime: 0,
  });
  if (make.data)
    return <NewToken access={make.data} fileName={kubeconfigFileName({ ...params, name: `${params.name}.${name}` })} />;

  return (
    <Dialog
      title={`New named token for ${params.name}`}
      verb="Make the token"
      canSubmit={name !== '' && !fault}
      isBusy={make.isPending}
      refusal={make.error?.message}
      onSubmit={() => make.mutate()}
    >
      <p>For Argo CD, a pipeline or a guest. It goes on working when you leave, until it expires or is revoked.</p>
      <TextField
        label="Name"
        hint="Such as argo-cd. The activity shows what it does under this name."
        error={fault && `The name ${fault}.`}
        value={typed}
        onChange={setTyped}
      />
      <LevelField options={LEVELS} value={level} onChange={setLevel} />
      <SelectField label="Expires in" options={Object.keys(LIFETIMES)} value={lifetime} onChange={setLifetime} />
    </Dialog>
  );
}

function NewToken({ access, fileName }: { access: NewAccess; fileName: string }): ReactNode {
  return (
    <Dialog
      title={`The token ${access.name}`}
      verb="Download its kubeconfig"
      dismissal="Done"
      canSubmit
      isBusy={false}
      onSubmit={() => download(fileName, access.kubeconfig, 'application/octet-stream')}
    >
      <Callout tone="warn" title="It is shown only now">
        Planedeck keeps only its hash. If you lose it, revoke it and make another.
      </Callout>
      <Facts
        facts={{
          Server: <Identifier value={access.cluster.server} />,
          Token: <Identifier value={access.token} />,
          Expires: <RelativeTime at={access.expiresAt} />,
        }}
      />
      <CommandLine words={['kubectl', '--kubeconfig', fileName, 'get', 'namespaces']} />
    </Dialog>
  );
}
