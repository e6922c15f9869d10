import type { Entitlement } from '../access/api';
import { accessChanges } from '../access/effects';
import { readClaim } from '../claims/claim';
import { idleEffects, lifeEffects } from '../control-planes/effects';
import { WritableFleet, type Fleet } from '../fleet/fleet';
import { groupBy } from '../group-by';
import { lastingHold } from '../guards/guard';
import type { PolicyRule, RoleBinding } from '../kube/core';
import { mergePatched } from '../kube/merge-patch';
import { keyOf, type KubeObject, type Ref } from '../kube/object';
import type { Effect } from '../plan/api';
import { pathOf } from '../schemas/control-plane';
import type { ControlPlane, ControlPlaneClass } from '../schemas/kplane';
import { EXPIRY_ANNOTATION, expiryOf, graceAnnotation } from '../schemas/lifetime';
import { entitlementsOf } from '../tenants/entitlements';
import { holdersOf, isControlPlane, type Transition } from './layout';
import { type Survey } from './survey';

const GIVEN_A_DAY = 'An expiry that has passed while it was held is put off by a day, so that it can be extended.';
const HAS_PASSED = 'The expiry has already passed, so extend it first to prevent this.';

interface Consequences extends Transition {
  /** Objects whose edits since the backup cannot go along. */
  overwritten?: KubeObject[];
  /** An unfinished migration is holding off the expiries in these namespaces. */
  held?: string[];
}

/** What a migration, a move or a rollback does to people and to data. Each control plane has the name that it has now. */
export function effectsOf(survey: Survey, { from, to, overwritten = [], held = [] }: Consequences): Effect[] {
  const entitled = entitlementsIn(survey);
  const classes = fleetOfClasses(survey.classes);
  const live = survey.objects.filter(isControlPlane);
  const byKey = new Map(live.map((each) => [keyOf(each.metadata), each]));
  const holders = new Map(survey.claims.map(readClaim).map(({ path, holder }) => [path, holder]));
  const sources = holdersOf(from);
  const changesScope = to.crds.length > 0;
  const overdueEffects = (controlPlane: ControlPlane): Effect[] =>
    isOverdue(controlPlane, classes, survey.takenAt) ? expiryEffects(controlPlane, classes, HAS_PASSED) : [];

  const moved = to.objects.filter(isControlPlane).flatMap((after) => {
    const path = pathOf(after);
    // Halfway through, the claim may already have passed, and the access with it.
    const hasArrived = keyOf(holders.get(path) ?? { name: '' }) === keyOf(after.metadata);
    const place = hasArrived ? after.metadata : (sources.get(path) ?? after.metadata);
    const before = byKey.get(keyOf(place));
    const { namespace, name } = place;
    const named = { ...after, metadata: { ...after.metadata, namespace, name, uid: before?.metadata.uid } };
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
        ? graceEffects(named, classes, survey.takenAt).filter(() => after.metadata.namespace)
        : overdueEffects(named)),
      ...(before ? lifeEffects(before, named, classes).filter(({ type }) => type === 'erased') : []),
      ...(before ? idleEffects(before, named, classes) : []),
    ];
  });
  const paths = new Set(to.claims.map(({ path }) => path));
  const bystanders = live.filter((each) => held.includes(each.metadata.namespace ?? '') && !paths.has(pathOf(each)));
  return [
    ...moved,
    ...bystanders.flatMap(overdueEffects),
    ...overwritten.map(({ kind = '', metadata }): Effect => {
      const note = 'The object that it was copied from is used again, as it is now.';
      return { type: 'erased', what: kind, part: 'recent edits', name: keyOf(metadata), note };
    }),
  ];
}

/** Halfway through a migration two control planes may have one path, so an expiry is judged by the classes alone. */
export function fleetOfClasses(classes: ControlPlaneClass[]): Fleet {
  const fleet = new WritableFleet();
  fleet.classes.replace(classes);
  return fleet;
}

/** Whether Planedeck would delete it the moment that no migration holds its expiry off. */
export function isOverdue(controlPlane: ControlPlane, classes: Fleet, now: number): boolean {
  const hasExpired = (expiryOf(controlPlane) ?? Infinity) <= now;
  return hasExpired && !controlPlane.metadata.deletionTimestamp && !lastingHold(controlPlane, classes)?.isOwn;
}

/** What becomes of an expiry that is set going again, with a day of grace if it is overdue. */
export function graceEffects(controlPlane: ControlPlane, classes: Fleet, now: number): Effect[] {
  const annotations = isOverdue(controlPlane, classes, now) ? graceAnnotation(now) : {};
  return expiryEffects(mergePatched(controlPlane, { metadata: { annotations } }), classes, GIVEN_A_DAY);
}

/** An expiry that was held off is as good as new. */
function expiryEffects(controlPlane: ControlPlane, classes: Fleet, note: string): Effect[] {
  const held = mergePatched(controlPlane, { metadata: { annotations: { [EXPIRY_ANNOTATION]: null } } });
  return lifeEffects(held, controlPlane, classes).map((effect) => ({ ...effect, note }));
}

/** Who can get into a control plane at a place. Most bindings let nobody in, and are passed over once for all. */
function entitlementsIn(survey: Survey): (place: Ref) => Entitlement[] {
  const giving = boundRules(survey).filter(({ binding, rules }) => entitlementsOf(binding, rules).length > 0);
  const byNamespace = groupBy(giving, ({ binding }) => binding.metadata.namespace ?? '');
  return ({ namespace = '', name }) =>
    [...new Set(['', namespace])]
      .flatMap((each) => byNamespace.get(each) ?? [])
      .flatMap(({ binding, rules }) => entitlementsOf(binding, rules, name));
}

/** Each binding with the rules of the role that it names. */
export function boundRules({ roles, bindings }: Survey): { binding: RoleBinding; rules: PolicyRule[] }[] {
  const rulesByRole = new Map(roles.map(({ metadata, rules }) => [keyOf(metadata), rules]));
  return bindings.map((binding) => {
    const { kind, name } = binding.roleRef;
    const namespace = kind === 'Role' ? binding.metadata.namespace : undefined;
    return { binding, rules: rulesByRole.get(keyOf({ namespace, name })) ?? [] };
  });
}
