import { z } from 'zod';
import { namedObject } from '../named-object';
import { planned, planQuery } from '../plan/api';
import { dryRunQuery, namespaceParams, streamedFile } from '../schemas/fields';
import { listOf } from '../schemas/replies';
import {
  jobIdSchema,
  keptSnapshotsParams,
  restoreParams,
  restoreRequest,
  restoreViewSchema,
  snapshotListSchema,
  snapshotParams,
  snapshotRequest,
  snapshotsQuery,
  snapshotViewSchema,
} from '../snapshots/api';
import { snapshotLimitRequest, snapshotUsageSchema } from '../snapshots/policy-api';
import { tenantParams } from '../tenants/requests';
import { UPLOADS } from '../snapshots/uploads';
import { call, CP, type Calls } from './call';
import { controlPlaneCall } from './control-planes';

const SNAPSHOTS = '/namespaces/{namespace}/snapshots';

export const SNAPSHOT_CALLS = {
  createSnapshot: controlPlaneCall(`POST ${CP}/{name}/snapshots`, 'Take a snapshot', {
    body: snapshotRequest,
    status: 202,
    reply: jobIdSchema,
  }),
  listSnapshots: call(`GET ${SNAPSHOTS}`, "List a namespace's snapshots", {
    params: namespaceParams,
    query: snapshotsQuery,
    follows: 'control-planes',
    reply: snapshotListSchema,
  }),
  getSnapshot: call(`GET ${SNAPSHOTS}/{id}`, 'Get a snapshot', {
    params: snapshotParams,
    follows: 'control-planes',
    reply: snapshotViewSchema,
  }),
  deleteSnapshot: call(`DELETE ${SNAPSHOTS}/{id}`, 'Delete a snapshot', {
    params: snapshotParams,
    query: planQuery,
    reply: planned(snapshotViewSchema),
  }),
  downloadSnapshot: call(
    `GET ${SNAPSHOTS}/{id}/file`,
    'Download a snapshot, as gzipped JSON lines without encryption',
    {
      params: snapshotParams,
      query: dryRunQuery,
      lane: 'snapshot',
      produces: 'application/gzip',
    },
  ),
  uploadSnapshot: call('POST /namespaces/{namespace}/snapshot-files', 'Upload a snapshot that was downloaded', {
    params: namespaceParams,
    body: streamedFile,
    bodyLimit: UPLOADS.bytes,
    lane: 'snapshot',
    status: 201,
    reply: snapshotViewSchema,
  }),
  deleteKeptSnapshots: call(
    'DELETE /namespaces/{namespace}/kept-snapshots/{clusterPath}',
    'Erase every snapshot that a destroyed control plane left',
    { params: keptSnapshotsParams, query: planQuery, reply: planned(listOf('Snapshots', snapshotViewSchema)) },
  ),
  getSnapshotUsage: call(
    'GET /namespaces/{namespace}/snapshot-usage',
    "How much of its limit a tenant's organisation has used",
    {
      params: namespaceParams,
      follows: 'tenants',
      reply: snapshotUsageSchema,
    },
  ),
  setSnapshotLimit: call(
    'PUT /tenants/{name}/snapshot-limit',
    'Set how many bytes of snapshots an organisation may store',
    {
      params: tenantParams,
      body: snapshotLimitRequest,
      reply: snapshotUsageSchema,
    },
  ),
  releaseSchedules: controlPlaneCall(
    `DELETE ${CP}/{name}/earlier-schedules`,
    'End the schedules of the classes and blueprints that a control plane has left',
    {
      reply: namedObject('ReleasedSchedules', { released: z.number() }),
    },
  ),
  createRestore: controlPlaneCall(`POST ${CP}/{name}/restores`, 'Restore a snapshot, or preview that', {
    body: restoreRequest,
    query: planQuery,
    status: 202,
    reply: jobIdSchema,
  }),
  listRestores: controlPlaneCall(`GET ${CP}/{name}/restores`, "List a control plane's restores", {
    follows: 'control-plane',
    reply: listOf('RestoreList', restoreViewSchema),
  }),
  getRestore: call(`GET ${CP}/{name}/restores/{id}`, 'Get a restore, a preview or the filling of a clone', {
    params: restoreParams,
    follows: 'control-plane',
    reply: restoreViewSchema,
  }),
  cancelRestore: call(`DELETE ${CP}/{name}/restores/{id}`, 'Cancel a restore, and wait until it has stopped', {
    params: restoreParams,
    reply: restoreViewSchema,
  }),
} satisfies Calls;
