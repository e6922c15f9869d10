import { z } from 'zod';
import { inventorySchema, migrationViewSchema, planViewSchema } from '../migration/api';
import { leftoverSchema } from '../migration/cleanup';
import {
  cleanupRequest,
  migrationParams,
  moveOneRequest,
  moveParams,
  moveRequest,
  resumeRequest,
  rollbackRequest,
  scopeRequest,
} from '../migration/requests';
import { reportSchema } from '../migration/verify';
import { namedObject } from '../named-object';
import { planned, planQuery } from '../plan/api';
import { listOf } from '../schemas/replies';
import { call, callsWith, CP, type Calls } from './call';

const migrationCall = callsWith(migrationParams);
const LARGE_BODY = { bodyLimit: 10_000_000, adminOnly: true } as const;
const plannedMigration = planned(migrationViewSchema);
/** It starts a job, or in a dry run gives the plan. A refusal for blockers has the plan too. */
const PLANNED = {
  query: planQuery,
  status: 202,
  reply: plannedMigration,
  dryRunReply: planViewSchema,
  refusal: planViewSchema,
} as const;

export const MIGRATION_CALLS = {
  listMigrations: call('GET /migrations', 'List migrations and moves', {
    follows: 'fleet',
    reply: namedObject('MigrationList', { items: z.array(migrationViewSchema), unreadable: z.array(z.string()) }),
  }),
  getInventory: call('GET /migrations/inventory', 'What a migration would find', {
    follows: 'nothing',
    reply: inventorySchema,
  }),
  startMigration: call('POST /migrations', 'Plan or start a migration', {
    body: scopeRequest,
    ...LARGE_BODY,
    ...PLANNED,
  }),
  renderManifests: call('POST /migrations/manifests', 'The namespaced manifests of a plan', {
    body: scopeRequest,
    ...LARGE_BODY,
    produces: 'application/yaml',
  }),
  moveControlPlanes: call('POST /moves', 'Move many control planes', { body: moveRequest, ...LARGE_BODY, ...PLANNED }),
  moveControlPlane: call(`POST ${CP}/{name}/move`, 'Move a control plane to another namespace', {
    params: moveParams,
    body: moveOneRequest,
    ...PLANNED,
  }),
  getMigration: migrationCall('GET /migrations/{id}', 'Get a migration', {
    follows: 'nothing',
    reply: migrationViewSchema,
  }),
  resumeMigration: migrationCall('POST /migrations/{id}/resume', 'Resume a migration', {
    body: resumeRequest.default({}),
    status: 202,
    reply: migrationViewSchema,
  }),
  rollBackMigration: migrationCall('POST /migrations/{id}/rollback', 'Roll a migration back', {
    body: rollbackRequest.default({}),
    query: planQuery,
    status: 202,
    reply: plannedMigration,
  }),
  abandonMigration: migrationCall('POST /migrations/{id}/abandon', 'Give up an unfinished migration where it stands', {
    query: planQuery,
    reply: plannedMigration,
  }),
  downloadBackup: migrationCall('GET /migrations/{id}/backup', "Download a migration's backup", {
    produces: 'application/json',
  }),
  removeBackup: migrationCall('DELETE /migrations/{id}/backup', "Delete a migration's backup", {
    query: planQuery,
    reply: plannedMigration,
  }),
  downloadReport: migrationCall('GET /migrations/{id}/report', "Download a migration's report", {
    produces: 'application/json',
    file: namedObject('ReportFile', { ...reportSchema.shape, migration: migrationViewSchema }),
    follows: 'nothing',
  }),
  listLeftovers: migrationCall(
    'GET /migrations/{id}/cleanup',
    'List the management namespaces that a migration left unused',
    {
      follows: 'nothing',
      reply: listOf('LeftoverList', leftoverSchema),
    },
  ),
  removeLeftovers: migrationCall(
    'POST /migrations/{id}/cleanup',
    'Delete management namespaces that a migration left unused',
    {
      body: cleanupRequest,
      query: planQuery,
      reply: planned(listOf('RemovedNamespaces', z.string())),
    },
  ),
} satisfies Calls;
