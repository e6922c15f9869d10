import { z } from 'zod';
import { namedObject } from '../named-object';
import { dryRunQuery } from '../schemas/fields';
import { listOf, written } from '../schemas/replies';
import {
  adoptionPreviewSchema,
  createdTenantSchema,
  memberRemovalSchema,
  memberSchema,
  tenantDeletionSchema,
  tenantDetailSchema,
  tenantListSchema,
} from '../tenants/api';
import {
  adoptRequest,
  createTenantRequest,
  deleteTenantQuery,
  memberRequest,
  quotaRequest,
  removeMemberQuery,
  tenantParams,
  tenantsQuery,
} from '../tenants/requests';
import type { Calls } from './call';

export const TENANT_CALLS = {
  listTenants: {
    route: 'GET /tenants',
    summary: 'The tenant tree',
    query: tenantsQuery,
    follows: 'tenants',
    reply: tenantListSchema,
  },
  createTenant: {
    route: 'POST /tenants',
    summary: 'Create an organisation or a project',
    body: createTenantRequest,
    query: dryRunQuery,
    status: 201,
    reply: written(createdTenantSchema),
  },
  getTenant: {
    route: 'GET /tenants/{name}',
    summary: 'Get a tenant',
    params: tenantParams,
    follows: 'tenants',
    reply: tenantDetailSchema,
  },
  setQuota: {
    route: 'PATCH /tenants/{name}',
    summary: "Set a tenant's quota",
    params: tenantParams,
    body: quotaRequest,
    query: dryRunQuery,
    reply: written(namedObject('Quota', { name: z.string(), quota: z.number().nullable() })),
  },
  deleteTenant: {
    route: 'DELETE /tenants/{name}',
    summary: 'Delete a tenant',
    params: tenantParams,
    query: deleteTenantQuery,
    reply: tenantDeletionSchema,
  },
  adoptTenant: {
    route: 'POST /tenants/{name}/adopt',
    summary: 'Adopt or re-parent a namespace',
    params: tenantParams,
    body: adoptRequest,
    query: dryRunQuery,
    reply: adoptionPreviewSchema,
  },
  listMembers: {
    route: 'GET /tenants/{name}/members',
    summary: 'List members',
    params: tenantParams,
    follows: 'tenants',
    reply: listOf('MemberList', memberSchema),
  },
  setMember: {
    route: 'POST /tenants/{name}/members',
    summary: 'Add a member, or change their role',
    params: tenantParams,
    body: memberRequest,
    query: dryRunQuery,
    status: 201,
    reply: written(memberSchema),
  },
  removeMember: {
    route: 'DELETE /tenants/{name}/members',
    summary: 'Remove a member',
    params: tenantParams,
    query: removeMemberQuery,
    reply: memberRemovalSchema,
  },
} as const satisfies Calls;
