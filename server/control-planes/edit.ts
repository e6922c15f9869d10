import type { z } from 'zod';
import { writeEvents } from '@/lib/activity/changes';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import type { editRequest } from '@/lib/control-planes/requests';
import { classChoiceIn } from '@/lib/fleet/class-choice';
import { guard } from '@/lib/guards/guard';
import { manifestYaml } from '@/lib/kube/manifest';
import type { Ref } from '@/lib/kube/object';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan, planOf } from '@/lib/plan/plan';
import { kubeconfigPermission, permission, protectionPermission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import {
  EXPIRY_ANNOTATION,
  expiryAfter,
  expiryOf,
  isProtected,
  KEEP_ANNOTATION,
  protectionAnnotations,
  scheduleAnnotations,
} from '@/lib/schemas/lifetime';
import type { Written } from '@/lib/schemas/replies';
import type { Context, WriteContext } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import { patchGuarded, type GuardedPatch, type Patched } from '../cluster/guarded';
import { seenIn } from '../cluster/seen';
import { effectsOfEdit } from './effects';
import { gatewayApiProblems } from './gateway-api';
import { detailOf } from './get';

export async function editControlPlane(
  { cluster, actor }: Context,
  ref: Ref,
  edit: z.infer<typeof editRequest>,
  { dryRun, confirm }: PlanQuery = {},
): Promise<Planned<Written<ControlPlaneDetail>>> {
  const { deletionPolicy, clusterPath, labels, snapshotSchedule, resourceVersion, revision } = edit;
  const opened = await cluster.open(actor, permission('patch', CONTROL_PLANES, ref), { write: true });
  if (snapshotSchedule !== undefined) await actor.require(kubeconfigPermission(ref));
  if (snapshotSchedule) opened.services.snapshots.requireOn();
  const className =
    edit.className === null ? (classChoiceIn(ref.namespace, opened.fleet).defaultClass ?? null) : edit.className;
  const { previous, object, plan } = await patchPlanned(opened, confirm, {
    read: () => readControlPlane(opened, ref),
    patch: {
      metadata: { labels, annotations: annotationsOf(edit) },
      spec: { classRef: className && { name: className }, deletionPolicy, virtual: clusterPath && { clusterPath } },
    },
    resourceVersion,
    revision,
    dryRun,
  });
  if (!dryRun) actor.record(...writeEvents(CONTROL_PLANES, previous, object));
  return { ...(await detailOf(opened, object)), manifest: manifestYaml(object), plan };
}

/** Undefined leaves an annotation as it is, and null removes it. */
function annotationsOf({
  expiresIn,
  keepFor,
  snapshotSchedule: schedule,
}: z.infer<typeof editRequest>): object | undefined {
  if (expiresIn === undefined && keepFor === undefined && schedule === undefined) return undefined;
  return {
    [EXPIRY_ANNOTATION]: expiresIn && expiryAfter(expiresIn),
    [KEEP_ANNOTATION]: keepFor && expiryAfter(keepFor),
    ...scheduleAnnotations(schedule),
  };
}

type Reply = Promise<Planned<ControlPlaneDetail>>;

export const protectControlPlane = (context: Context, ref: Ref, query: PlanQuery = {}): Reply =>
  setProtection(context, ref, true, query);
export const unprotectControlPlane = (context: Context, ref: Ref, query: PlanQuery = {}): Reply =>
  setProtection(context, ref, false, query);

async function setProtection({ cluster, actor }: Context, ref: Ref, protects: boolean, query: PlanQuery): Reply {
  const { dryRun, confirm } = query;
  const opened = await cluster.open(actor, protectionPermission(ref), { write: true });
  const { previous, object, plan } = await patchPlanned(opened, confirm, {
    read: () => readControlPlane(opened, ref),
    patch: (current) => ({ metadata: { annotations: protectionAnnotations(current, protects) }, spec: {} }),
    dryRun,
  });
  if (!dryRun && isProtected(object) !== isProtected(previous)) {
    const grace =
      expiryOf(object) !== expiryOf(previous) && expiryOf(object) ? ', and moved its expiry to a day from now' : '';
    const action = protects ? 'protected the control plane' : `lifted the protection${grace}`;
    actor.record({ namespace: ref.namespace, controlPlane: ref.name, action });
  }
  if (!dryRun) await seenIn(opened.fleet.controlPlanes, object);
  return { ...(await detailOf(opened, object)), plan };
}

type Edit = Omit<GuardedPatch<ControlPlane>, 'resource' | 'judge'>;

/** The same as `patchControlPlane`, with the edit's plan. It is refused if that has grown beyond `confirm`. */
export async function patchPlanned(
  opened: WriteContext,
  confirm: string | undefined,
  edit: Omit<Edit, 'confirm'>,
): Promise<Planned<Patched<ControlPlane>>> {
  let plan = planOf([]);
  const patched = await patchControlPlane(opened, {
    ...edit,
    confirm(object, previous) {
      plan = confirmPlan(effectsOfEdit(opened, previous, object), { confirm }, object.metadata.name);
    },
  });
  return { ...patched, plan };
}

/** Changes a control plane as the actor, judged against its claim as that is now. */
export function patchControlPlane(opened: WriteContext, edit: Edit): Promise<Patched<ControlPlane>> {
  const { cluster, actor, fleet, services } = opened;
  return patchGuarded(opened, {
    ...edit,
    resource: CONTROL_PLANES,
    async judge(object, previous) {
      const claims = await services.claims.live(previous);
      const mayProtect =
        [object, previous].some(isProtected) && (await actor.can(protectionPermission(object.metadata)));
      return [
        ...gatewayApiProblems(cluster, fleet, object, previous),
        ...guard({ action: 'update', object, previous, mayProtect }, fleet, claims),
      ];
    },
  });
}
