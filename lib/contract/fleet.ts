import { activityEntrySchema } from '../activity/record';
import { activityQuery } from '../activity/requests';
import { namespaceListSchema, overviewSchema } from '../fleet/api';
import { namespaceQuery } from '../fleet/requests';
import { exportQuery, importQuery, importReplySchema, MAX_IMPORT_BYTES } from '../import/api';
import { uploadedFile } from '../schemas/fields';
import { listOf } from '../schemas/replies';
import { globalSearchQuery, searchReplySchema } from '../search/api';
import { checkSchema } from '../status/api';
import type { Calls } from './call';

export const FLEET_CALLS = {
  getStatus: {
    route: 'GET /status',
    summary: 'Check the installation',
    follows: 'fleet',
    reply: listOf('CheckList', checkSchema),
  },
  getOverview: {
    route: 'GET /overview',
    summary: 'The fleet by status, day, tenant and class',
    follows: 'fleet',
    reply: overviewSchema,
  },
  search: {
    route: 'GET /search',
    summary: 'Search for control planes, tenants, classes, pages and types',
    query: globalSearchQuery,
    follows: 'control-planes',
    reply: searchReplySchema,
  },
  listActivity: {
    route: 'GET /activity',
    summary: 'List what was changed or downloaded',
    query: activityQuery,
    follows: 'tenants',
    reply: listOf('ActivityList', activityEntrySchema),
  },
  listNamespaces: {
    route: 'GET /namespaces',
    summary: 'Namespaces where the caller may list or create control planes',
    query: namespaceQuery,
    follows: 'fleet',
    reply: namespaceListSchema,
  },
  importManifests: {
    route: 'POST /imports',
    summary: 'Check or apply the YAML or JSON file that is the body',
    body: uploadedFile,
    bodyLimit: MAX_IMPORT_BYTES,
    query: importQuery,
    reply: importReplySchema,
  },
  exportManifests: {
    route: 'GET /export',
    summary: "Export a control plane, a namespace, or the platform's classes and ClusterBlueprints",
    query: exportQuery,
    produces: 'application/yaml',
  },
} as const satisfies Calls;
