import {
  addonChangeSchema,
  addonCreate,
  addonDetailSchema,
  addonListSchema,
  addonManifestsSchema,
  addonParams,
  addonResume,
  addonWrite,
} from '../addons/api';
import { MAX_ADDON_BYTES } from '../addons/limits';
import { planQuery } from '../plan/api';
import { call, callsWith, type Calls } from './call';

const addonCall = callsWith(addonParams);

/** JSON takes two bytes for each line break and each quotation mark. */
const large = { bodyLimit: 2 * MAX_ADDON_BYTES, adminOnly: true, lane: 'file' } as const;

export const ADDON_CALLS = {
  listAddons: call('GET /addons', 'List add-ons, with how many control planes have each', {
    follows: 'control-planes',
    reply: addonListSchema,
  }),
  createAddon: call('POST /addons', 'Create an add-on', {
    ...large,
    body: addonCreate,
    query: planQuery,
    status: 201,
    reply: addonChangeSchema,
  }),
  getAddon: addonCall('GET /addons/{name}', "Get an add-on's progress, and each failure with its reason", {
    follows: 'control-planes',
    reply: addonDetailSchema,
  }),
  getAddonManifests: addonCall('GET /addons/{name}/manifests', "Get an add-on's manifests", {
    follows: 'nothing',
    reply: addonManifestsSchema,
  }),
  writeAddon: addonCall('PUT /addons/{name}', 'Change an add-on, or create it if it does not exist', {
    ...large,
    body: addonWrite,
    query: planQuery,
    reply: addonChangeSchema,
  }),
  deleteAddon: addonCall('DELETE /addons/{name}', 'Delete an add-on, and keep whatever may hold data', {
    query: planQuery,
    reply: addonChangeSchema,
  }),
  resumeAddon: addonCall('POST /addons/{name}/resume', 'Try the failed control planes again, or go on without them', {
    body: addonResume,
    reply: addonDetailSchema,
  }),
} satisfies Calls;
