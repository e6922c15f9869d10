import { z } from 'zod';
import { matchesLabels, requirementsOf } from '../kube/labels';
import type { KubeObject, ObjectMeta } from '../kube/object';
import { memoize } from '../memoize';
import { namedObject } from '../named-object';
import { STATE_NAMESPACE } from '../state';
import { labelSelector } from './blueprint';
import { int64 } from './common';

const MAX_ADDON_CONFIG_MAPS = 100;

export const addonSchema = z.object({
  spec: z.object({
    manifests: z.string().describe('Rendered Kubernetes objects, as YAML.').optional(),
    configMaps: z
      .array(z.string().min(1).max(253))
      .max(MAX_ADDON_CONFIG_MAPS)
      .describe('ConfigMaps in planedeck-system, each of whose keys holds further manifests.')
      .optional(),
    selector: labelSelector
      .describe('The control planes that get it, besides those whose class names it. An empty one selects all.')
      .optional(),
  }),
  status: z
    .object({ phase: z.string().optional(), message: z.string().optional(), observedGeneration: int64.optional() })
    .optional(),
});
export type Addon = KubeObject & z.infer<typeof addonSchema>;

const LABEL_PREFIX = 'addons.planedeck.dev/';

/** Inside a control plane, it marks the objects that an add-on keeps. The name is in the key, so that two can share one. */
export const addonLabel = (name: string): string => LABEL_PREFIX + name;

export const isAddonLabel = (key: string): boolean => key.startsWith(LABEL_PREFIX);

export const isKeptByAddon = ({ labels = {} }: ObjectMeta): boolean => Object.keys(labels).some(isAddonLabel);

/**
 * It marks an object that Planedeck itself created for an add-on. Its value is the object's UID, so it means nothing on a
 * copy, nor on another object of the same name.
 */
export const CREATED_FOR_ADDON = 'planedeck.dev/created-for-addon';

export const wasCreatedForAddon = ({ uid, annotations }: ObjectMeta): boolean =>
  uid !== undefined && annotations?.[CREATED_FOR_ADDON] === uid;

export function withoutCreationMark<T>(annotations: Record<string, T> = {}): Record<string, T> | undefined {
  const others = Object.entries(annotations).filter(([key]) => key !== CREATED_FOR_ADDON);
  return others.length > 0 ? Object.fromEntries(others) : undefined;
}

/** `Missing` is one that the class names and that does not exist. `Removing` no longer reaches the control plane. */
export const ADDON_STATES = ['Pending', 'Applied', 'Conflict', 'Failed', 'Missing', 'Removing'] as const;
export type AddonState = (typeof ADDON_STATES)[number];

/** One add-on of one control plane. */
export const addonStandingSchema = namedObject('AddonStanding', {
  name: z.string(),
  state: z.enum(ADDON_STATES),
  /** Whole sentences, for every state but `Applied`. */
  reason: z.string().optional(),
});
export type AddonStanding = z.infer<typeof addonStandingSchema>;

const requirementsIn = memoize(requirementsOf);

/** `named` are the add-ons of the control plane's class. Those in the state namespace exist only to erase retained data. */
export function isMeantFor(
  { metadata, spec }: Addon,
  { namespace, labels }: ObjectMeta,
  named: string[] = [],
): boolean {
  if (namespace === STATE_NAMESPACE) return false;
  if (named.includes(metadata.name)) return true;
  return spec.selector !== undefined && matchesLabels(requirementsIn(spec.selector), labels);
}
