import { use, useState, type ReactNode } from 'react';
import type { Holdings, InsideCredential } from '@/lib/access/api';
import { CP } from '@/lib/contract/call';
import { KPLANE_NAMESPACE } from '@/lib/kplane';
import { keyOf } from '@/lib/kube/object';
import { call } from '../api/client';
import { useAction } from '../api/use-action';
import { Callout } from '../ui/callout';
import { CommandLine } from '../ui/command-line';
import { Dialog } from '../ui/dialog';
import { CloseDialog } from '../ui/dialog-button';
import { Checkbox } from '../ui/field';
import { RelativeTime } from '../ui/time';

/** Whether any of it outlasts its holder's membership. */
export function isLasting({ tokens, downloads, credentials }: Holdings): boolean {
  return tokens.some(({ name }) => name) || downloads.length + credentials.length > 0;
}

/** Deleting the operator's account would lock everyone out, where a rotation has it made again. */
const isOperators = ({ resource, namespace, name }: InsideCredential): boolean =>
  resource === 'serviceaccounts' && namespace === KPLANE_NAMESPACE && name === 'controlplane-admin';

/** What was made inside, each with the command that removes it. That names the context which Connect gives. */
export function InsideCredentials({ items }: { items: Holdings['credentials'] }): ReactNode {
  return (
    <ul className="grid grid-cols-1 gap-2">
      {items.map((item, index) => {
        const { user, at, via, resource, namespace, name, controlPlane } = item;
        const object = `${resource.split('.')[0]}/${name}`;
        const context = `--context=${keyOf(controlPlane)}@${location.host}`;
        return (
          <li key={index} className="grid grid-cols-1 gap-1">
            <span className="wrap-anywhere">
              <code>{user}</code> {via ? `made ${via}` : 'made or changed'} <code>{object}</code> in{' '}
              <code>{keyOf(controlPlane)}</code>, <RelativeTime at={at} />
              {isOperators(item) && '. Rotating the credentials ends that.'}
            </span>
            {!isOperators(item) && (
              <CommandLine words={['kubectl', context, 'delete', ...(namespace ? ['-n', namespace] : []), object]} />
            )}
          </li>
        );
      })}
    </ul>
  );
}

interface Props {
  title: string;
  holdings: Holdings;
  /** What has ended already. */
  children?: ReactNode;
}

/** Offers to revoke tokens and to rotate the credentials behind downloaded kubeconfigs. */
export function EndAccessDialog({ title, holdings, children }: Props): ReactNode {
  // As they were when it opened, so that a row stays once it is done.
  const [{ tokens, downloads, credentials }] = useState(holdings);
  const rotations = new Map(downloads.map(({ controlPlane }) => [keyOf(controlPlane), controlPlane]));
  const steps = [
    ...tokens.map(({ id, name, level, controlPlane }) => ({
      key: id,
      label: `Revoke ${name ? `the ${level} token ${name}` : `a personal ${level} token`} of ${keyOf(controlPlane)}`,
      effect: name && 'Whatever uses it stops working.',
      take: () => call(`DELETE ${CP}/{name}/access/{id}`, { params: { ...controlPlane, id } }),
    })),
    ...[...rotations].map(([key, params]) => ({
      key,
      label: `Rotate the credentials of ${key}`,
      effect: 'Its shared kubeconfig was downloaded. Everyone else who uses that needs the new one.',
      take: () => call(`POST ${CP}/{name}/rotate`, { params }),
    })),
  ];
  const [chosen, setChosen] = useState<string[]>([]);
  const [done, setDone] = useState<string[]>([]);
  const due = steps.filter(({ key }) => chosen.includes(key) && !done.includes(key));
  const close = use(CloseDialog);
  const action = useAction({
    title,
    async mutationFn() {
      for (const { key, take } of due) await take().then(() => setDone((earlier) => [...earlier, key]));
    },
    // What was made inside is still to be deleted by hand.
    onSuccess: credentials.length > 0 ? undefined : close,
  });

  return (
    <Dialog
      title={title}
      verb="End the chosen access"
      tone="danger"
      dismissal={done.length > 0 ? 'Done' : 'Leave as it is'}
      canSubmit={due.length > 0}
      isBusy={action.isPending}
      refusal={action.error && <Callout tone="bad">{action.error.message}</Callout>}
      onSubmit={() => action.mutate()}
    >
      {children}
      {steps.map(({ key, label, effect }) =>
        done.includes(key) ? (
          <p key={key} className="wrap-anywhere text-muted">
            Done: {label}
          </p>
        ) : (
          <Checkbox
            key={key}
            value={chosen.includes(key)}
            onChange={(isOn) => setChosen(isOn ? [...chosen, key] : chosen.filter((each) => each !== key))}
          >
            <span className="block wrap-anywhere">{label}</span>
            <span className="text-xs text-muted">{effect}</span>
          </Checkbox>
        ),
      )}
      {credentials.length > 0 && (
        <>
          <Callout tone="warn" title="No revocation reaches what was made inside">
            Connect to each control plane from its Access tab, and delete what is not needed any more.
          </Callout>
          <InsideCredentials items={credentials} />
        </>
      )}
    </Dialog>
  );
}
