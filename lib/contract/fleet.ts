import { activityFilter, activityListSchema, activityQuery } from '../activity/requests';
import {
  filterValuesQuery,
  filterValuesSchema,
  namespaceListSchema,
  overviewSchema,
  namespaceQuery,
} from '../fleet/api';
import { exportQuery, importQuery, importReplySchema, MAX_IMPORT_BYTES } from '../import/api';
import { uploadedFile } from '../schemas/fields';
import { listOf } from '../schemas/replies';
import { globalSearchQuery, searchReplySchema } from '../search/api';
import { checkSchema } from '../status/api';
import { call, type Calls } from './call';

export const FLEET_CALLS = {
  getStatus: call('GET /status', 'Check the installation', {
    follows: 'fleet',
    reply: listOf('CheckList', checkSchema),
  }),
  getOverview: call('GET /overview', 'The fleet by status, day, tenant and class', {
    follows: 'fleet',
    reply: overviewSchema,
  }),
  search: call('GET /search', 'Search for control planes, tenants, classes, pages and types', {
    query: globalSearchQuery,
    follows: 'control-planes',
    reply: searchReplySchema,
  }),
  listActivity: call('GET /activity', 'List what was changed or downloaded', {
    query: activityQuery,
    follows: 'tenants',
    reply: activityListSchema,
  }),
  exportActivity: call('GET /activity.csv', 'Export the filtered activity as CSV', {
    query: activityFilter,
    lane: 'file',
    produces: 'text/csv',
  }),
  listNamespaces: call('GET /namespaces', 'Namespaces where the caller may list or create control planes', {
    query: namespaceQuery,
    follows: 'fleet',
    reply: namespaceListSchema,
  }),
  listFilterValues: call('GET /filter-values', 'The values that a filter of the fleet can take, with counts', {
    query: filterValuesQuery,
    follows: 'control-planes',
    reply: filterValuesSchema,
  }),
  importManifests: call('POST /imports', 'Check or apply the YAML, JSON or CSV file that is the body', {
    body: uploadedFile,
    bodyLimit: MAX_IMPORT_BYTES,
    lane: 'file',
    query: importQuery,
    reply: importReplySchema,
  }),
  exportManifests: call(
    'GET /export',
    "Export a control plane, a namespace, or the platform's classes and ClusterBlueprints",
    { query: exportQuery, lane: 'file', produces: 'application/yaml' },
  ),
} satisfies Calls;
