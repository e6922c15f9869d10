import { useQueries, type UseQueryResult } from '@tanstack/react-query';
import { use, useState, type ReactNode } from 'react';
import { UNKNOWN_MAKER } from '@/lib/access/levels';
import type { IssuedAccess, InsideCredential } from '@/lib/access/api';
import { proxyContextName } from '@/lib/access/context-name';
import { CP } from '@/lib/contract/call';
import { KPLANE_NAMESPACE } from '@/lib/kplane';
import { keyOf } from '@/lib/kube/object';
import type { Plan } from '@/lib/plan/api';
import { call } from '../api/client';
import { useSession } from '../api/queries';
import { useAction } from '../api/use-action';
import { write } from '../api/use-change';
import { Callout } from '../ui/callout';
import { CommandLine } from '../ui/command-line';
import { Dialog } from '../ui/dialog';
import { CloseDialog } from '../ui/dialog-button';
import { Checkbox } from '../ui/field';
import { PlanEffects } from '../ui/plan';
import { RelativeTime } from '../ui/time';

/** Whether any of it outlasts its holder's membership. */
export function isLasting({ tokens, downloads, credentials }: IssuedAccess): boolean {
  return tokens.some(({ name }) => name) || downloads.length + credentials.length > 0;
}

export function IncompleteUsage(): ReactNode {
  return (
    <Callout tone="warn" title="Downloads and credentials may be missing here">
      A usage record cannot be read. A platform admin can see which one on the Status page.
    </Callout>
  );
}

/** Deleting the operator's account would lock everyone out, where a rotation has it made again. */
const isOperators = ({ resource, namespace, name }: InsideCredential): boolean =>
  resource === 'serviceaccounts' && namespace === KPLANE_NAMESPACE && name === 'controlplane-admin';

/** What was made inside, each with the command that removes it. That names the context which Connect gives. */
export function InsideCredentials({ items }: { items: IssuedAccess['credentials'] }): ReactNode {
  const cluster = useSession().data?.named?.name;
  return (
    <ul className="grid grid-cols-1 gap-2">
      {items.map((item, index) => {
        const { user, at, via, resource, namespace, name, controlPlane } = item;
        const object = `${resource.split('.')[0]}/${name}`;
        const context = `--context=${proxyContextName(controlPlane, location.origin, cluster)}`;
        return (
          <li key={index} className="grid grid-cols-1 gap-1">
            <span className="wrap-anywhere">
              {user === UNKNOWN_MAKER ? 'Someone unknown' : <code>{user}</code>}{' '}
              {via ? `made ${via}` : 'made or changed'} <code>{object}</code> in <code>{keyOf(controlPlane)}</code>,{' '}
              {user === UNKNOWN_MAKER && 'noticed '}
              <RelativeTime at={at} />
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

interface Step {
  key: string;
  label: string;
  effect?: string;
  /** For a step that has a plan, which must be on screen before the step is taken. */
  dryRun?: UseQueryResult<{ plan: Plan }>;
  take(): Promise<unknown>;
}

interface Props {
  title: string;
  holdings: IssuedAccess;
  /** What has ended already. */
  children?: ReactNode;
}

/** Offers to revoke tokens and to rotate the credentials behind downloaded kubeconfigs. */
export function EndAccessDialog({ title, holdings, children }: Props): ReactNode {
  // As they were when it opened, so that a row stays once it is done.
  const [{ tokens, downloads, credentials }] = useState(holdings);
  const rotations = new Map(downloads.map(({ controlPlane }) => [keyOf(controlPlane), controlPlane]));
  const [chosen, setChosen] = useState<string[]>([]);
  const plans = useQueries({
    queries: [...rotations].map(([key, params]) => {
      const { key: queryKey, run } = write(`POST ${CP}/{name}/rotate`, { params });
      return { queryKey, queryFn: () => run({ dryRun: true }), enabled: chosen.includes(key), gcTime: 0 };
    }),
  });
  const steps: Step[] = [
    ...tokens.map(({ id, name, level, controlPlane }) => ({
      key: id,
      label: `Revoke ${name ? `the ${level} token ${name}` : `a personal ${level} token`} of ${keyOf(controlPlane)}`,
      effect: name && 'Whatever uses it stops working.',
      take: () => call(`DELETE ${CP}/{name}/access/{id}`, { params: { ...controlPlane, id } }),
    })),
    ...[...rotations].map(([key, params], index) => ({
      key,
      label: `Rotate the credentials of ${key}`,
      effect: 'Its shared kubeconfig was downloaded.',
      dryRun: plans[index],
      take: () =>
        call(`POST ${CP}/{name}/rotate`, { params, query: { confirm: plans[index]?.data?.plan.confirmation } }),
    })),
  ];
  const [done, setDone] = useState<string[]>([]);
  const due = steps.filter(({ key }) => chosen.includes(key) && !done.includes(key));
  const close = use(CloseDialog);
  const action = useAction({
    title,
    async mutationFn() {
      for (const { key, take } of due) await take().then(() => setDone((earlier) => [...earlier, key]));
    },
    onError: () => Promise.all(due.map(({ dryRun }) => dryRun?.refetch())),
    // What was made inside is still to be deleted by hand.
    onSuccess: credentials.length > 0 ? undefined : close,
  });

  return (
    <Dialog
      title={title}
      verb="End the chosen access"
      tone="danger"
      dismissal={done.length > 0 ? 'Done' : 'Leave as it is'}
      canSubmit={due.length > 0 && due.every(({ dryRun }) => !dryRun || dryRun.isSuccess)}
      isBusy={action.isPending}
      refusal={action.error?.message}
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
      {due.map(({ key, dryRun }) =>
        dryRun?.error ? (
          <Callout key={key} tone="bad">
            {dryRun.error.message}
          </Callout>
        ) : (
          dryRun?.data && <PlanEffects key={key} plan={dryRun.data.plan} />
        ),
      )}
      {credentials.length > 0 && (
        <>
          <Callout
            tone="warn"
            title="Revoking access does not remove credentials that were made inside a control plane"
          >
            Connect to each control plane from its Access tab, and delete what is not needed any more.
          </Callout>
          <InsideCredentials items={credentials} />
        </>
      )}
    </Dialog>
  );
}
