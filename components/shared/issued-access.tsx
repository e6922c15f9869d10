import { useQueries, type UseQueryResult } from '@tanstack/react-query';
import { use, useState, type ReactNode } from 'react';
import { UNKNOWN_MAKER } from '@/lib/access/levels';
import type { IssuedAccess, InsideCredential } from '@/lib/access/api';
import { proxyContextName } from '@/lib/access/context-name';
import { CP } from '@/lib/contract/call';
import { isAppError, messageOf } from '@/lib/errors';
import { KPLANE_NAMESPACE } from '@/lib/kplane';
import { keyOf } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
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

/** Deleting the operator's account would lock everyone out, whereas a rotation creates it again. */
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

/** The server does not say which it is, so that nobody can probe for other people's tokens. */
export const TOKEN_GONE = 'This token has already expired or been revoked, or it is no longer yours to revoke.';

type Outcome = { state: 'done' | 'gone' } | { state: 'failed'; message: string };

interface Step {
  key: string;
  label: string;
  effect: ReactNode;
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
  // Keep the lists as they were when the dialog opened, so that a row stays once it is done.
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
    ...tokens.map(({ id, name, level, createdAt, controlPlane }) => ({
      key: id,
      label: `Revoke ${name ? `the ${level} token ${name}` : `a personal ${level} token`} of ${keyOf(controlPlane)}`,
      effect: (
        <>
          It was made <RelativeTime at={createdAt} />.{name && ' Whatever uses it stops working.'}
        </>
      ),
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
  const [outcomes, setOutcomes] = useState<Record<string, Outcome>>({});
  const isSettled = (key: string): boolean => key in outcomes && outcomes[key]?.state !== 'failed';
  const due = steps.filter(({ key }) => chosen.includes(key) && !isSettled(key));
  const close = use(CloseDialog);
  const action = useAction({
    title,
    // A step that fails must not leave the later ones undone.
    async mutationFn() {
      const states: Outcome['state'][] = [];
      for (const { key, dryRun, take } of due) {
        const outcome = await take().then(
          (): Outcome => ({ state: 'done' }),
          (error: unknown): Outcome =>
            !dryRun && isAppError(error, 'NotFound')
              ? { state: 'gone' }
              : { state: 'failed', message: messageOf(error) },
        );
        if (outcome.state === 'failed') await dryRun?.refetch();
        setOutcomes((earlier) => ({ ...earlier, [key]: outcome }));
        states.push(outcome.state);
      }
      const failures = states.filter((state) => state === 'failed').length;
      if (failures > 0) throw new Error(`${failures} of ${plural(states.length, 'step')} failed.`);
      return states;
    },
    // It stays open to show what was skipped, and what was made inside, which has to be deleted by hand.
    onSuccess: (states) => credentials.length === 0 && !states.includes('gone') && close(),
  });

  return (
    <Dialog
      title={title}
      verb="Revoke selected"
      tone="danger"
      dismissal={steps.some(({ key }) => isSettled(key)) ? 'Done' : 'Leave as it is'}
      canSubmit={due.length > 0 && due.every(({ dryRun }) => !dryRun || dryRun.isSuccess)}
      isBusy={action.isPending}
      refusal={action.error?.message}
      onSubmit={() => action.mutate()}
    >
      {children}
      {steps.map(({ key, label, effect }) => {
        const outcome = outcomes[key];
        return isSettled(key) ? (
          <p key={key} className="wrap-anywhere text-muted">
            {outcome?.state === 'gone' ? `Skipped: ${label}. ${TOKEN_GONE}` : `Done: ${label}`}
          </p>
        ) : (
          <Checkbox
            key={key}
            value={chosen.includes(key)}
            onChange={(isOn) => setChosen(isOn ? [...chosen, key] : chosen.filter((each) => each !== key))}
          >
            <span className="block wrap-anywhere">{label}</span>
            <span className="text-xs text-muted">{effect}</span>
            {outcome?.state === 'failed' && (
              <span className="block text-xs wrap-anywhere text-bad">{outcome.message}</span>
            )}
          </Checkbox>
        );
      })}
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
