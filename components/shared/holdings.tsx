import { use, useState, type ReactNode } from 'react';
import type { Holdings, InsideCredential } from '@/lib/access/api';
import { CP } from '@/lib/contract/call';
import { keyOf, type Ref } from '@/lib/kube/object';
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

/** What was made inside, each with the command that removes it. */
export function InsideCredentials({ items }: { items: (InsideCredential & { controlPlane?: Ref })[] }): ReactNode {
  return (
    <ul className="grid grid-cols-1 gap-2">
      {items.map(({ user, at, via, resource, namespace, name, controlPlane }, index) => (
        <li key={index} className="grid grid-cols-1 gap-1">
          <span className="wrap-anywhere">
            <code>{user}</code> {via ? `made ${via}` : 'made or changed'}{' '}
            <code>
              {resource.split('.')[0]}/{name}
            </code>
            {controlPlane && (
              <>
                {' '}
                in <code>{keyOf(controlPlane)}</code>
              </>
            )}
            , <RelativeTime at={at} />
          </span>
          <CommandLine
            words={[
              'kubectl',
              'delete',
              ...(namespace ? ['-n', namespace] : []),
              '--',
              `${resource.split('.')[0]}/${name}`,
            ]}
          />
        </li>
      ))}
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
  const action = useAction({
    title,
    async mutationFn() {
      for (const { key, take } of due) await take().then(() => setDone((earlier) => [...earlier, key]));
    },
    onSuccess: use(CloseDialog),
  });

  return (
    <Dialog
      title={title}
      verb="End the chosen access"
      tone="danger"
      dismissal="Leave as it is"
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
            Delete what is not needed any more, in its control plane.
          </Callout>
          <InsideCredentials items={credentials} />
        </>
      )}
    </Dialog>
  );
}
