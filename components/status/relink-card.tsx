import { useState, type ReactNode } from 'react';
import { Link2 } from 'lucide-react';
import { plural } from '@/lib/numbers';
import type { RelinkPlan, Unlinked } from '@/lib/relink/api';
import { CAUSES, gainsOf, isPressing, TREE_CHANGES } from '@/lib/relink/words';
import { listSome } from '@/lib/text';
import { useCall } from '../api/client';
import { useWriteDenial } from '../api/queries';
import { write } from '../api/use-change';
import { Card } from '../ui/card';
import { DialogButton } from '../ui/dialog-button';
import { Checkbox } from '../ui/field';
import { ChangeDialog } from '../ui/change-dialog';

/** What a relink would give back, for the admin to choose from. It shows nothing where all records fit. */
export function RelinkCard({ onDone }: { onDone(): void }): ReactNode {
  const { data, refetch } = useCall('GET /relink', {});
  const denied = useWriteDenial();
  const [toggled, setToggled] = useState<ReadonlyMap<string, boolean>>(new Map());
  if (!data?.items.length) return null;

  const isChosen = (item: Unlinked): boolean => toggled.get(item.name) ?? isPressing(item);
  const chosen = data.items.filter(isChosen);
  const none = chosen.length === 0 ? 'Choose a namespace first.' : null;
  const gone = chosen.find(({ cause }) => cause === 'gone');
  const dialog = (forget: boolean): ReactNode => (
    <RelinkDialog plan={{ ...data, items: chosen }} forget={forget} onEnd={() => refetch().then(onDone)} />
  );
  const actions = (
    <div className="flex gap-2">
      <DialogButton denied={denied ?? none} dialog={dialog(true)}>
        Forget
      </DialogButton>
      <DialogButton
        tone="primary"
        denied={denied ?? none ?? (gone && `There is no namespace ${gone.name}. Restore it first, or leave it out.`)}
        dialog={dialog(false)}
      >
        <Link2 />
        Relink
      </DialogButton>
    </div>
  );

  return (
    <Card title="Namespaces that need to be relinked" action={actions} flush>
      <ul className="divide-y">
        {data.items.map((item) => (
          <li key={item.name} className="grid gap-1 px-4 py-3 wrap-anywhere">
            <Checkbox value={isChosen(item)} onChange={(isOn) => setToggled(new Map(toggled).set(item.name, isOn))}>
              <code className="font-semibold">{item.name}</code>{' '}
              <span className="text-muted">{CAUSES[item.cause]}</span>
            </Checkbox>
            <ul aria-label={`What ${item.name} gets back`} className="ml-10 list-disc">
              {gainsOf(item).map((gain) => (
                <li key={gain}>{gain}</li>
              ))}
            </ul>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function RelinkDialog({
  plan,
  forget,
  onEnd,
}: {
  plan: RelinkPlan;
  forget: boolean;
  onEnd(): Promise<unknown>;
}): ReactNode {
  // What is confirmed is what was shown on opening. The server refuses if that is no longer so.
  const [{ items, fingerprint }] = useState(plan);
  const namespaces = items.map(({ name }) => name);
  const verb = forget ? 'Forget' : 'Relink';
  return (
    <ChangeDialog
      title={`${verb} ${plural(items.length, 'namespace')}`}
      name={verb.toLowerCase()}
      verb={verb}
      change={write('POST /relink', { body: { namespaces, forget, fingerprint } })}
      onDone={() => void onEnd()}
    >
      <code className="wrap-anywhere">{listSome(namespaces, 20)}</code>
      <p>{TREE_CHANGES[forget ? 'forget' : 'relink']}</p>
    </ChangeDialog>
  );
}
