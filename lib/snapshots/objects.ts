import { isMap } from '../json';
import { mergePatched } from '../kube/merge-patch';
import { CREATED_FOR_ADDON, isAddonLabel } from '../schemas/addon';
import { WEBHOOK_TYPES } from './contents';
import { never, ruleOf } from './kinds';
import { fieldOwnersOf, isController, isOfStatus, type FieldOwner } from './ownership';
import { canonicalText, listAt, taking, textAt, valueAt, withValue, type Content } from './values';

/* From an object as a server gave it to one that a server takes. */

/**
 * As an annotation it marks an object that a restore has yet to finish, so that the next one knows to. It also names the
 * match condition that lets a restore's writes past a webhook.
 */
export const RESTORING = 'planedeck.dev/restoring';
const MARK = ['metadata', 'annotations', RESTORING];

function without(
  map: Record<string, string> = {},
  isLeft: (key: string) => boolean,
): Record<string, string> | undefined {
  const others = Object.entries(map).filter(([key, value]) => value !== undefined && !isLeft(key));
  return others.length > 0 ? Object.fromEntries(others) : undefined;
}

/** Without what the server writes, and without its status and its owners, which are compared apart. */
export function contentOf(type: string, { metadata, ...rest }: Content): Content {
  const { name, namespace, generateName, labels, annotations, finalizers } = metadata;
  const own = {
    name,
    namespace,
    generateName,
    // An add-on labels what is its own again. With the label, what it has let go of would be closed to every later restore.
    labels: without(labels, isAddonLabel),
    annotations: without(annotations, (key) => key === CREATED_FOR_ADDON || key === RESTORING),
    finalizers,
  };
  const object = { ...rest, apiVersion: undefined, kind: undefined, status: undefined, metadata: own };
  return WEBHOOK_TYPES.includes(type) ? withoutExemptions(object) : object;
}

/** Equal for two objects that a restore would not tell apart, their status and their owners aside. */
export const contentText = (type: string, object: Content): string => canonicalText(contentOf(type, object));

/** What should be in the control plane for a saved object, given what is there now. */
export function fitted(type: string, saved: Content, live?: Content): Content {
  const rule = ruleOf(type);
  const object = rule.fit?.(saved, live) ?? saved;
  if (!live) return object;
  const restoresStatus = rule.restoresStatus?.(saved, live) ?? true;
  const hasSavedStatus =
    restoresStatus || (rule.restoresStatus !== never && statusText(type, object) === statusText(type, live));
  const owners = [
    ...fieldOwnersOf(saved).filter((owner) => !isOfStatus(owner)),
    ...fieldOwnersOf(hasSavedStatus ? saved : live).filter(isOfStatus),
  ];
  const isListed = ({ manager, subresource }: FieldOwner): boolean =>
    owners.some((owner) => owner.manager === manager && owner.subresource === subresource);
  const managedFields = [...owners, ...fieldOwnersOf(live).filter((owner) => isController(owner) && !isListed(owner))];
  const { status, metadata } = restoresStatus ? object : live;
  return { ...object, status, metadata: { ...object.metadata, generation: metadata.generation, managedFields } };
}

export const isHeld = (live: Content): boolean => valueAt(live, ...MARK) !== undefined;

/** The object as it is written while controllers must keep off it, if its kind needs that. */
export function held(type: string, saved: Content, body: Content): Content {
  const hold = ruleOf(type).hold?.(saved);
  return hold ? withValue(withValue(body, ...hold), MARK, 'true') : body;
}

/** The merge patch that hands a held object over to its controllers. */
export function releasePatch(type: string, saved: Content): object {
  const [path] = ruleOf(type).hold?.(saved) ?? [];
  return withValue(path ? withValue({}, path, valueAt(saved, ...path) ?? null) : {}, MARK, null);
}

/** A live object as it will be once it is no longer held. */
export const released = (type: string, saved: Content, live: Content): Content =>
  isHeld(live) ? mergePatched(live, releasePatch(type, saved)) : live;

/** A Service without the address that a refusal says is taken, or undefined if it says something else. */
export function readdressed(service: Content, refusal: string): { service: Content; port?: number } | undefined {
  const dropping = (...keys: string[]): Content =>
    taking(
      service,
      undefined,
      keys.map((key) => ['spec', key]),
    );
  if (/spec\.clusterIPs?\b.*(allocate|range)/.test(refusal) && textAt(service, 'spec', 'clusterIP'))
    return { service: dropping('clusterIP', 'clusterIPs') };
  const port = Number(/nodePort\D*(\d+).*(allocated|valid range)/i.exec(refusal)?.[1]);
  if (valueAt(service, 'spec', 'healthCheckNodePort') === port)
    return { service: dropping('healthCheckNodePort'), port };
  const ports = listAt(service, 'spec', 'ports');
  const hasIt = (each: unknown): boolean => valueAt(each, 'nodePort') === port;
  if (!ports.some(hasIt)) return undefined;
  const others = ports.map((each) => (hasIt(each) ? withValue(each, ['nodePort'], undefined) : each));
  return { service: withValue(service, ['spec', 'ports'], others), port };
}

/**
 * A restored object's generation starts again, so a status that kept its old `observedGeneration` would pass for current
 * through the next edits. It stays current if it was, and otherwise stays behind.
 */
export function statusFor({ status, metadata }: Content, generation: number | undefined): unknown {
  if (generation === undefined) return status;
  return mapObserved(status, (observed) => (observed === metadata.generation ? generation : generation - 1));
}

function mapObserved(status: unknown, map: (observed: unknown) => unknown): unknown {
  const mapOne = (each: unknown): unknown =>
    isMap(each) && each.observedGeneration !== undefined
      ? { ...each, observedGeneration: map(each.observedGeneration) }
      : each;
  const conditions = valueAt(status, 'conditions');
  return mapOne(Array.isArray(conditions) ? withValue(status, ['conditions'], conditions.map(mapOne)) : status);
}

/** Equal for two statuses that a restore would not tell apart. */
export function statusText(type: string, { status, metadata }: Content): string {
  if (ruleOf(type).restoresStatus === never) return '';
  return canonicalText(mapObserved(status ?? {}, (observed) => observed === metadata.generation || undefined));
}

const isExemption = (condition: unknown): boolean => textAt(condition, 'name') === RESTORING;
export const isExempting = (webhook: unknown): boolean => listAt(webhook, 'matchConditions').some(isExemption);

/** A webhook configuration in which the webhook of this name is not asked about one user's requests. */
export function withExemption(configuration: Content, webhook: string, username: string): Content {
  // The API server writes under its own name for that user, as when it gives a Service its IPAddress.
  const users = JSON.stringify([username, 'system:apiserver']);
  const condition = { name: RESTORING, expression: `!(request.userInfo.username in ${users})` };
  const webhooks = listAt(configuration, 'webhooks').map((each) =>
    textAt(each, 'name') === webhook && !isExempting(each)
      ? withValue(each, ['matchConditions'], [...listAt(each, 'matchConditions'), condition])
      : each,
  );
  return { ...configuration, webhooks };
}

export function withoutExemptions(configuration: Content): Content {
  if (!listAt(configuration, 'webhooks').some(isExempting)) return configuration;
  const webhooks = listAt(configuration, 'webhooks').map((each) => {
    const others = listAt(each, 'matchConditions').filter((condition) => !isExemption(condition));
    return withValue(each, ['matchConditions'], others.length > 0 ? others : undefined);
  });
  return { ...configuration, webhooks };
}

/** The versions that a live CRD may have objects stored in, and that the saved one does not have. */
export function retiredVersions(saved: Content, live: Content): unknown[] {
  const kept = listAt(saved, 'spec', 'versions').map((version) => textAt(version, 'name'));
  const stored = listAt(live, 'status', 'storedVersions');
  return listAt(live, 'spec', 'versions').filter(
    (version) => stored.includes(textAt(version, 'name')) && !kept.includes(textAt(version, 'name')),
  );
}
