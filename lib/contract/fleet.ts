import { z } from 'zod';
import type { ActivityEntry } from '../activity/record';
import { activityQuery } from '../activity/requests';
import type { NamespaceList, Overview } from '../api/responses';
import { namespaceQuery } from '../fleet/requests';
import { exportQuery, importQuery, MAX_IMPORT_BYTES, type ImportReply } from '../import/api';
import { uploadedFile } from '../schemas/fields';
import type { List } from '../schemas/replies';
import { globalSearchQuery, type SearchReply } from '../search/api';
import type { Check } from '../status/checks';
import type { Calls } from './call';

export const FLEET_CALLS = {
  getStatus: {
    route: 'GET /status',
    summary: 'Check the installation',
    follows: 'fleet',
    reply: z.custom<List<Check>>(),
  },
  getOverview: {
    route: 'GET /overview',
    summary: 'The fleet by status, day, tenant and class',
    follows: 'fleet',
    reply: z.custom<Overview>(),
  },
  search: {
    route: 'GET /search',
    summary: 'Search for control planes, tenants, classes, pages and types',
    query: globalSearchQuery,
    follows: 'control-planes',
    reply: z.custom<SearchReply>(),
  },
  listActivity: {
    route: 'GET /activity',
    summary: 'List what was changed or downloaded',
    query: activityQuery,
    follows: 'tenants',
    reply: z.custom<List<ActivityEntry>>(),
  },
  listNamespaces: {
    route: 'GET /namespaces',
    summary: 'Namespaces where the caller may list or create control planes',
    query: namespaceQuery,
    follows: 'fleet',
    reply: z.custom<NamespaceList>(),
  },
  importManifests: {
    route: 'POST /imports',
    summary: 'Check or apply the YAML or JSON file that is the body',
    body: uploadedFile,
    bodyLimit: MAX_IMPORT_BYTES,
    query: importQuery,
    reply: z.custom<ImportReply>(),
  },
  exportManifests: {
    route: 'GET /export',
    summary: "Export a control plane, a namespace, or the platform's classes and ClusterBlueprints",
    query: exportQuery,
    produces: 'application/yaml',
  },
} as const satisfies Calls;
