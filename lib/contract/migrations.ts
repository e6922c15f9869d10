import { z } from 'zod';
import type { Leftover } from '../migration/cleanup';
import {
  cleanupRequest,
  migrationParams,
  moveOneRequest,
  moveParams,
  moveRequest,
  resumeRequest,
  scopeRequest,
} from '../migration/requests';
import type { Report } from '../migration/verify';
import type { Inventory, MigrationView, PlanView } from '../migration/views';
import type { List } from '../schemas/replies';
import { CP, type Calls } from './call';

const params = migrationParams;
const bodyLimit = 10_000_000;
/** It starts a job, or in a dry run gives the plan. A refusal for blockers has the plan too. */
const PLANNED = {
  status: 202,
  reply: z.custom<MigrationView>(),
  dryRunReply: z.custom<PlanView>(),
  refusal: z.custom<PlanView>(),
} as const;

export const MIGRATION_CALLS = {
  listMigrations: {
    route: 'GET /migrations',
    summary: 'List migrations and moves',
    follows: 'fleet',
    reply: z.custom<List<MigrationView>>(),
  },
  getInventory: {
    route: 'GET /migrations/inventory',
    summary: 'What a migration would find',
    follows: 'nothing',
    reply: z.custom<Inventory>(),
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
    reply: z.custom<MigrationView>(),
  },
  resumeMigration: {
    route: 'POST /migrations/{id}/resume',
    summary: 'Resume a migration',
    params,
    body: resumeRequest.default({}),
    status: 202,
    reply: z.custom<MigrationView>(),
  },
  rollBackMigration: {
    route: 'POST /migrations/{id}/rollback',
    summary: 'Roll a migration back',
    params,
    status: 202,
    reply: z.custom<MigrationView>(),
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
    reply: z.custom<MigrationView>(),
  },
  downloadReport: {
    route: 'GET /migrations/{id}/report',
    summary: "Download a migration's report",
    params,
    produces: 'application/json',
    file: z.custom<Report>(),
    follows: 'nothing',
  },
  listLeftovers: {
    route: 'GET /migrations/{id}/cleanup',
    summary: 'List the management namespaces that a migration left unused',
    params,
    follows: 'nothing',
    reply: z.custom<List<Leftover>>(),
  },
  removeLeftovers: {
    route: 'POST /migrations/{id}/cleanup',
    summary: 'Delete management namespaces that a migration left unused',
    params,
    body: cleanupRequest,
    reply: z.custom<List<string>>(),
  },
} as const satisfies Calls;
