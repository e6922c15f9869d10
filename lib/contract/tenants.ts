import { z } from 'zod';
import { namespaceListSchema } from '../fleet/api';
import { namedObject } from '../named-object';
import { planned, planQuery } from '../plan/api';
import { relinkPlanSchema, relinkRequest, unlinkedSchema } from '../relink/api';
import { dryRunQuery } from '../schemas/fields';
import { listOf, written } from '../schemas/replies';
import {
  adoptionPreviewSchema,
  allowedClassesChangeSchema,
  createdTenantSchema,
  detailsSchema,
  memberChangeSchema,
  memberRemovalSchema,
  memberSchema,
  tenantDeletionSchema,
  tenantDetailSchema,
  tenantListSchema,
} from '../tenants/api';
import {
  adoptRequest,
  allowedClassesRequest,
  createTenantRequest,
  deleteTenantQuery,
  detailsRequest,
  memberRequest,
  quotaRequest,
  removeMemberQuery,
  tenantParams,
  tenantsQuery,
} from '../tenants/requests';
import { call, callsWith, type Calls } from './call';

const tenantCall = callsWith(tenantParams);

export const TENANT_CALLS = {
  listTenants: call('GET /tenants', 'The tenant tree', {
    query: tenantsQuery,
    follows: 'tenants',
    reply: tenantListSchema,
  }),
  createTenant: call('POST /tenants', 'Create an organisation or a project', {
    body: createTenantRequest,
    query: planQuery,
    status: 201,
    reply: planned(written(createdTenantSchema)),
  }),
  getTenant: tenantCall('GET /tenants/{name}', 'Get a tenant', {
    follows: 'tenants',
    reply: tenantDetailSchema,
  }),
  setQuota: tenantCall('PATCH /tenants/{name}', "Set a tenant's quota", {
    body: quotaRequest,
    query: dryRunQuery,
    reply: written(namedObject('Quota', { name: z.string(), quota: z.number().nullable() })),
  }),
  setDetails: tenantCall('PATCH /tenants/{name}/details', "Set a tenant's display name, contact or cost centre", {
    body: detailsRequest,
    reply: detailsSchema.meta({ id: 'TenantDetails' }),
  }),
  setAllowedClasses: tenantCall('PUT /tenants/{name}/allowed-classes', 'Hold a tenant to a list of classes', {
    body: allowedClassesRequest,
    query: dryRunQuery,
    reply: allowedClassesChangeSchema,
  }),
  exportOrganisations: call('GET /organisations.yaml', 'Export the whole tree as Organisation objects', {
    lane: 'file',
    produces: 'application/yaml',
  }),
  deleteTenant: tenantCall('DELETE /tenants/{name}', 'Delete a tenant', {
    query: deleteTenantQuery,
    reply: planned(tenantDeletionSchema),
  }),
  adoptTenant: tenantCall('POST /tenants/{name}/adopt', 'Adopt or re-parent a namespace', {
    body: adoptRequest,
    query: planQuery,
    reply: planned(written(adoptionPreviewSchema)),
  }),
  previewRelink: call('GET /relink', "Namespaces that Planedeck's records no longer fit, as after a restore", {
    follows: 'fleet',
    reply: relinkPlanSchema,
  }),
  relink: call('POST /relink', 'Give restored namespaces their place, quotas and paths back, or forget them', {
    body: relinkRequest,
    query: planQuery,
    reply: planned(listOf('RelinkedList', unlinkedSchema)),
  }),
  listAdoptable: call('GET /adoptable-namespaces', 'Namespaces that could be adopted', {
    query: tenantsQuery.pick({ q: true }),
    follows: 'tenants',
    reply: namespaceListSchema,
  }),
  listMembers: tenantCall('GET /tenants/{name}/members', 'List members', {
    follows: 'tenants',
    reply: listOf('MemberList', memberSchema),
  }),
  setMember: tenantCall('POST /tenants/{name}/members', 'Add a member, or change their role', {
    body: memberRequest,
    query: planQuery,
    status: 201,
    reply: planned(written(memberChangeSchema)),
  }),
  removeMember: tenantCall('DELETE /tenants/{name}/members', 'Remove a member', {
    query: removeMemberQuery,
    reply: planned(memberRemovalSchema),
  }),
} satisfies Calls;
