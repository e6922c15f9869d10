import type { Entitlement } from '../access/api';
import { accessChanges } from '../access/changes';
import { readClaim } from '../claims/claim';
import { lifeEffects } from '../control-planes/effects';
import { groupBy } from '../group-by';
import { gitOpsToolOf } from '../kube/gitops';
import { mergePatched } from '../kube/merge-patch';
import { keyOf, type KubeObject, type Ref } from '../kube/object';
import type { Effect } from '../plan/api';
import { pathOf } from '../schemas/control-plane';
import type { ControlPlane, ControlPlaneClass } from '../schemas/kplane';
import { EXPIRY_ANNOTATION, expiryAfter, expiryOf, GRACE_SECONDS, isProtected } from '../schemas/lifetime';
import { entitlementsOf } from '../tenants/entitlements';
import { isControlPlane, type Transition } from './layout';
import type { Survey } from './survey';

const GIVEN_A_DAY = 'An expiry that has passed while it was held is put off by a day, so that it can be extended.';
const HAS_PASSED = 'The expiry has already passed, so extend it first to prevent this.';

export interface Consequences extends Transition {
  /** Objects whose edits since the backup cannot go along. */
  overwritten?: KubeObject[];
  /** An unfinished migration is holding off the expiries in these namespaces. */
  held?: string[];
}

/** What a migration, a move or a rollback does to people and to data. Each control plane has the name that it has now. */
export function effectsOf(survey: Survey, { from, to, overwritten = [], held = [] }: Consequences): Effect[] {
  const entitled = entitlementsIn(survey);
  const live = survey.objects.filter(isControlPlane);
  const byKey = new Map(live.map((each) => [keyOf(each.metadata), each]));
  const holders = new Map(survey.claims.map(readClaim).map(({ path, holder }) => [path, holder]));
  const sources = new Map(from.claims.map(({ path, holder }) => [path, holder]));
  const changesScope = to.crds.length > 0;

  const moved = to.objects.filter(isControlPlane).flatMap((after) => {
    const path = pathOf(after);
    // Halfway through, the claim may already have passed, and the access with it.
    const hasArrived = keyOf(holders.get(path) ?? { name: '' }) === keyOf(after.metadata);
    const place = hasArrived ? after.metadata : (sources.get(path) ?? after.metadata);
    const before = byKey.get(keyOf(place));
    const { namespace, name } = place;
    const named = { ...after, metadata: { ...after.metadata, namespace, name, uid: before?.metadata.uid } };
    const itsClass = classOf(after, survey);
    const access = accessChanges(entitled(place), entitled(after.metadata), keyOf(place));
    return [
      ...access.map((effect, index) => ({
        ...effect,
        pin: `${path} ${keyOf(after.metadata)}`,
        note:
          index === 0
            ? `The contents and the snapshots move to ${after.metadata.namespace ?? 'the cluster scope'}.`
            : undefined,
      })),
      // Nothing expires while it is cluster-scoped, so a change of scope sets every expiry going.
      ...(changesScope
        ? expiryEffects(withGrace(named, survey.takenAt), itsClass, GIVEN_A_DAY).filter(() => after.metadata.namespace)
        : overdueEffects(named, survey)),
      ...(before ? lifeEffects([before, itsClass], [named, itsClass]).filter(({ type }) => type === 'erased') : []),
    ];
  });
  const paths = new Set(to.claims.map(({ path }) => path));
  const bystanders = live.filter((each) => held.includes(each.metadata.namespace ?? '') && !paths.has(pathOf(each)));
  return [
    ...moved,
    ...bystanders.flatMap((each) => overdueEffects(each, survey)),
    ...overwritten.map(({ kind = '', metadata }): Effect => {
      const note = 'The object that it was copied from is used again, as it is now.';
      return { type: 'erased', what: kind, part: 'recent edits', name: keyOf(metadata), note };
    }),
  ];
}

/** Whether Planedeck would delete it the moment that no migration holds its expiry off. */
export function isOverdue(controlPlane: ControlPlane, now: number): boolean {
  const { deletionTimestamp } = controlPlane.metadata;
  const isHeld = deletionTimestamp || isProtected(controlPlane) || gitOpsToolOf(controlPlane);
  return !isHeld && (expiryOf(controlPlane) ?? Infinity) <= now;
}

/** The patch that gives an overdue control plane a day. */
export function gracePatch(now: number): { metadata: { annotations: Record<string, string> } } {
  return { metadata: { annotations: { [EXPIRY_ANNOTATION]: expiryAfter(GRACE_SECONDS, now) } } };
}

/** What giving these overdue control planes a day leads to. */
export function graceEffects(overdue: ControlPlane[], survey: Pick<Survey, 'classes' | 'takenAt'>): Effect[] {
  return overdue.flatMap((each) => expiryEffects(withGrace(each, survey.takenAt), classOf(each, survey), GIVEN_A_DAY));
}

function withGrace(controlPlane: ControlPlane, now: number): ControlPlane {
  return isOverdue(controlPlane, now) ? mergePatched(controlPlane, gracePatch(now)) : controlPlane;
}

function overdueEffects(controlPlane: ControlPlane, survey: Survey): Effect[] {
  if (!isOverdue(controlPlane, survey.takenAt)) return [];
  return expiryEffects(controlPlane, classOf(controlPlane, survey), HAS_PASSED);
}

/** An expiry that was held off is as good as new. */
function expiryEffects(controlPlane: ControlPlane, itsClass: ControlPlaneClass | undefined, note: string): Effect[] {
  const held = mergePatched(controlPlane, { metadata: { annotations: { [EXPIRY_ANNOTATION]: null } } });
  return lifeEffects([held, itsClass], [controlPlane, itsClass]).map((effect) => ({ ...effect, note }));
}

function classOf({ spec }: ControlPlane, { classes }: Pick<Survey, 'classes'>): ControlPlaneClass | undefined {
  return classes.find(({ metadata }) => metadata.name === spec.classRef?.name);
}

/** Who can get into a control plane at a place. Most bindings let nobody in, and are passed over once for all. */
function entitlementsIn({ roles, bindings }: Survey): (place: Ref) => Entitlement[] {
  const rulesByRole = new Map(roles.map(({ metadata, rules }) => [keyOf(metadata), rules ?? []]));
  const giving = bindings.flatMap((binding) => {
    const { kind, name } = binding.roleRef;
    const rules = rulesByRole.get(keyOf({ namespace: kind === 'Role' ? binding.metadata.namespace : '', name })) ?? [];
    return entitlementsOf(binding, rules).length > 0 ? { binding, rules } : [];
  });
  const byNamespace = groupBy(giving, ({ binding }) => binding.metadata.namespace ?? '');
  return ({ namespace = '', name }) =>
    [...new Set(['', namespace])]
      .flatMap((each) => byNamespace.get(each) ?? [])
      .flatMap(({ binding, rules }) => entitlementsOf(binding, rules, name));
}
