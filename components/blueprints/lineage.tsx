'use client';

import { CircleCheck, CircleHelp, History } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import type { Lineage } from '@/lib/blueprints/api';
import { blueprintPage } from '@/lib/blueprints/kinds';
import { CP } from '@/lib/contract/call';
import { keyOf } from '@/lib/kube/object';
import { controlPlanePage } from '@/lib/paths';
import { call, useCall } from '../api/client';
import { useAction } from '../api/use-action';
import { directWrite } from '../api/use-change';
import { useControlPlane } from '../shared/control-plane-context';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Facts } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';
import { Diff } from '../ui/diff';
import { PlanEffects, useAgreement } from '../ui/plan';
import { Problems } from '../ui/problems';
import { Section } from '../ui/section';
import { Badge } from '../ui/status';

const STATES = {
  current: { Icon: CircleCheck, word: 'Up to date', colour: 'text-good' },
  'out-of-date': { Icon: History, word: 'Out of date', colour: 'text-warn' },
  unavailable: { Icon: CircleHelp, word: 'Cannot be compared', colour: 'text-muted' },
};

function useLineage(): Lineage | null | undefined {
  return useCall(`GET ${CP}/{name}/blueprint`, { params: useControlPlane() }).data?.blueprint;
}

/** Leads from the Overview to an update that is on offer. */
export function BlueprintUpdateNote(): ReactNode {
  const controlPlane = useControlPlane();
  if (useLineage()?.state !== 'out-of-date') return null;
  return (
    <p className="flex flex-wrap items-center gap-x-1.5 py-0.5 pl-5 text-muted">
      <span className="w-20">Blueprint</span> <Badge {...STATES['out-of-date']} />
      <Link href={`${controlPlanePage(controlPlane)}/details`} prefetch={false} className="link">
        See the update
      </Link>
    </p>
  );
}

/** Where a control plane came from. It shows nothing for one that was made without a blueprint. */
export function LineageSection(): ReactNode {
  const controlPlane = useControlPlane();
  const lineage = useLineage();
  if (!lineage) return null;
  const { name, denied } = controlPlane;

  return (
    <Section
      title="Blueprint"
      action={
        <DialogButton
          denied={denied.edit}
          dialog={
            <ChangeDialog
              title={`Detach ${name}`}
              name={name}
              verb="Detach"
              change={directWrite(`DELETE ${CP}/{name}/blueprint`, { params: controlPlane })}
            >
              <p>It keeps its settings and its data, and is no longer offered this blueprint&apos;s changes.</p>
            </ChangeDialog>
          }
        >
          Detach
        </DialogButton>
      }
    >
      <Facts
        facts={{
          From: (
            <Link href={blueprintPage(lineage)} className="font-mono link">
              {keyOf(lineage)}
            </Link>
          ),
          Variant: lineage.variant,
          State: <Badge {...STATES[lineage.state]} />,
        }}
      />
      {lineage.reason && <p className="wrap-anywhere text-muted">{lineage.reason}</p>}
      {lineage.update && <Update key={lineage.update.revision} update={lineage.update} />}
    </Section>
  );
}

function Update({ update }: { update: NonNullable<Lineage['update']> }): ReactNode {
  const params = useControlPlane();
  const { revision, diff, plan, changesHostname, problems } = update;
  const { isAgreed, field } = useAgreement(plan);
  const apply = useAction({
    mutationFn: () =>
      call(`POST ${CP}/{name}/blueprint`, { params, body: { revision }, query: { confirm: plan.confirmation } }),
  });
  const isReady = !problems.some(({ blocking }) => blocking) && isAgreed;
  return (
    <>
      <Diff label="What the update changes" lines={diff} />
      <Problems problems={problems} />
      {changesHostname && (
        <Callout tone="warn">
          Its external URL will change, so kubeconfigs that were already downloaded may stop working.
        </Callout>
      )}
      {plan.effects.length > 0 && <PlanEffects plan={plan} />}
      {field}
      {apply.error && <Callout tone="bad">{apply.error.message}</Callout>}
      <div className="flex justify-end">
        <Button
          tone="primary"
          denied={params.denied.edit}
          disabled={!isReady || apply.isPending || apply.isSuccess}
          onClick={() => apply.mutate()}
        >
          Update from blueprint
        </Button>
      </div>
    </>
  );
}
