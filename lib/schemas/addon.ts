import { z } from 'zod';
import type { KubeObject, ObjectMeta } from '../kube/object';
import { labelSelector } from './blueprint';
import { int64 } from './common';

export const MAX_ADDON_CONFIG_MAPS = 100;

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
