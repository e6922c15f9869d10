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
  scopeRequest,
} from '../migration/requests';
import { reportSchema } from '../migration/verify';
import { listOf } from '../schemas/replies';
import { CP, type Calls } from './call';

const params = migrationParams;
const bodyLimit = 10_000_000;
/** It starts a job, or in a dry run gives the plan. A refusal for blockers has the plan too. */
const PLANNED = {
  status: 202,
  reply: migrationViewSchema,
  dryRunReply: planViewSchema,
  refusal: planViewSchema,
} as const;

export const MIGRATION_CALLS = {
  listMigrations: {
    route: 'GET /migrations',
    summary: 'List migrations and moves',
    follows: 'fleet',
    reply: listOf('MigrationList', migrationViewSchema),
  },
  getInventory: {
    route: 'GET /migrations/inventory',
    summary: 'What a migration would find',
    follows: 'nothing',
    reply: inventorySchema,
  },
  startMigration: {
    route: 'POST /migrations',
    summary: 'Plan or start a migration',
    body: scopeRequest,
    bodyLimit,
    ...PLANNED,
  },
  renderManifests: {
    route: 'POST /migrations/manifests',
    summary: 'The namespaced manifests of a plan',
    body: scopeRequest,
    bodyLimit,
    produces: 'application/yaml',
  },
  moveControlPlanes: {
    route: 'POST /moves',
    summary: 'Move many control planes',
    body: moveRequest,
    bodyLimit,
    ...PLANNED,
  },
  moveControlPlane: {
    route: `POST ${CP}/{name}/move`,
    summary: 'Move a control plane to another namespace',
    params: moveParams,
    body: moveOneRequest,
    ...PLANNED,
  },
  getMigration: {
    route: 'GET /migrations/{id}',
    summary: 'Get a migration',
    params,
    follows: 'nothing',
    reply: migrationViewSchema,
  },
  resumeMigration: {
    route: 'POST /migrations/{id}/resume',
    summary: 'Resume a migration',
    params,
    body: resumeRequest.default({}),
    status: 202,
    reply: migrationViewSchema,
  },
  rollBackMigration: {
    route: 'POST /migrations/{id}/rollback',
    summary: 'Roll a migration back',
    params,
    status: 202,
    reply: migrationViewSchema,
  },
  downloadBackup: {
    route: 'GET /migrations/{id}/backup',
    summary: "Download a migration's backup",
    params,
    produces: 'application/json',
  },
  removeBackup: {
    route: 'DELETE /migrations/{id}/backup',
    summary: "Delete a migration's backup",
    params,
    reply: migrationViewSchema,
  },
  downloadReport: {
    route: 'GET /migrations/{id}/report',
    summary: "Download a migration's report",
    params,
    produces: 'application/json',
    file: reportSchema,
    follows: 'nothing',
  },
  listLeftovers: {
    route: 'GET /migrations/{id}/cleanup',
    summary: 'List the management namespaces that a migration left unused',
    params,
    follows: 'nothing',
    reply: listOf('LeftoverList', leftoverSchema),
  },
  removeLeftovers: {
    route: 'POST /migrations/{id}/cleanup',
    summary: 'Delete management namespaces that a migration left unused',
    params,
    body: cleanupRequest,
    reply: listOf('RemovedNamespaces', z.string()),
  },
} as const satisfies Calls;
