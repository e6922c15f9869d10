import { Wrench } from 'lucide-react';
import { createContext, use, useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { FindingView } from '@/lib/findings/api';
import type { Fix } from '@/lib/findings/finding';
import type { Ref } from '@/lib/kube/object';
import { write } from '../api/use-change';
import { Button } from '../ui/button';
import { ChangeDialog } from '../ui/change-dialog';
import { CloseDialog } from '../ui/dialog-button';

const FIX_TEXTS: Record<Fix, { action: string; effect: string }> = {
  'ask-for-copy': {
    action: 'Ask for a copy',
    effect:
      'This asks the platform admin who resolves the path for a copy of its data. The data is shared with another control plane, so you get none of it unless they approve. Let them know, since nothing notifies them.',
  },
  'pin-path': {
    action: 'Pin the path',
    effect: `This writes the current cluster path into the control plane's spec. Its URL and its data stay as they are.`,
  },
  'add-grant': {
    action: 'Add the grant',
    effect: "This lets routes in its namespace reach the shared API server's Service, and nothing else.",
  },
  'recreate-route': {
    action: 'Recreate the route',
    effect: 'This sends its hostname to its own cluster path again, with a rule that lets the join URL work.',
  },
};

type Fixing = Ref & { fix: Fix };

const OpenFix = createContext<(fixing: Fixing) => void>(() => undefined);

/** Holds the dialog of the buttons inside it, since a button goes as soon as its fix has worked. */
export function Fixes({ children }: { children: ReactNode }): ReactNode {
  const [fixing, setFixing] = useState<Fixing>();
  return (
    <OpenFix value={setFixing}>
      {children}
      <CloseDialog value={() => setFixing(undefined)}>{fixing && <FixDialog {...fixing} />}</CloseDialog>
    </OpenFix>
  );
}

export function FixButton({ finding: { namespace, name, fix, fixDenied } }: { finding: FindingView }): ReactNode {
  const open = use(OpenFix);
  return (
    fix && (
      <Button denied={fixDenied} onClick={() => open({ namespace, name, fix })}>
        <Wrench /> {FIX_TEXTS[fix].action}
      </Button>
    )
  );
}

function FixDialog({ namespace, name, fix }: Fixing): ReactNode {
  const { action, effect } = FIX_TEXTS[fix];
  const change = write(`POST ${CP}/{name}/fixes/{fix}`, { params: { namespace, name, fix } });
  return (
    <ChangeDialog title={`${action} for ${name}`} verb="Apply" change={change} fileName={`${name}-${fix}.yaml`}>
      <p>{effect}</p>
    </ChangeDialog>
  );
}
