import { z } from 'zod';
import { dryRunQuery } from '../schemas/fields';
import type { List, Written } from '../schemas/replies';
import type {
  AdoptionPreview,
  CreatedTenant,
  Member,
  MemberRemoval,
  TenantDeletion,
  TenantDetail,
  TenantList,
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
    reply: z.custom<TenantList>(),
  },
  createTenant: {
    route: 'POST /tenants',
    summary: 'Create an organisation or a project',
    body: createTenantRequest,
    query: dryRunQuery,
    status: 201,
    reply: z.custom<Written<CreatedTenant>>(),
  },
  getTenant: {
    route: 'GET /tenants/{name}',
    summary: 'Get a tenant',
    params: tenantParams,
    follows: 'tenants',
    reply: z.custom<TenantDetail>(),
  },
  setQuota: {
    route: 'PATCH /tenants/{name}',
    summary: "Set a tenant's quota",
    params: tenantParams,
    body: quotaRequest,
    query: dryRunQuery,
    reply: z.custom<Written<{ name: string; quota: number | null }>>(),
  },
  deleteTenant: {
    route: 'DELETE /tenants/{name}',
    summary: 'Delete a tenant',
    params: tenantParams,
    query: deleteTenantQuery,
    reply: z.custom<TenantDeletion>(),
  },
  adoptTenant: {
    route: 'POST /tenants/{name}/adopt',
    summary: 'Adopt or re-parent a namespace',
    params: tenantParams,
    body: adoptRequest,
    query: dryRunQuery,
    reply: z.custom<AdoptionPreview>(),
  },
  listMembers: {
    route: 'GET /tenants/{name}/members',
    summary: 'List members',
    params: tenantParams,
    follows: 'tenants',
    reply: z.custom<List<Member>>(),
  },
  setMember: {
    route: 'POST /tenants/{name}/members',
    summary: 'Add a member, or change their role',
    params: tenantParams,
    body: memberRequest,
    query: dryRunQuery,
    status: 201,
    reply: z.custom<Written<Member>>(),
  },
  removeMember: {
    route: 'DELETE /tenants/{name}/members',
    summary: 'Remove a member',
    params: tenantParams,
    query: removeMemberQuery,
    reply: z.custom<MemberRemoval>(),
  },
} as const satisfies Calls;
