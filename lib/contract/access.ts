import { accessHistoryFilter, accessHistoryQuery, accessHistorySchema } from '../access-history/api';
import {
  accessListSchema,
  accessRequest,
  entitlementSchema,
  newAccessSchema,
  personAccessSchema,
  personQuery,
  revocationRequest,
  tokenViewSchema,
} from '../access/api';
import { controlPlaneParams } from '../control-planes/requests';
import { dnsLabel } from '../schemas/fields';
import { listOf } from '../schemas/replies';
import { call, CP, type Calls } from './call';
import { controlPlaneCall } from './control-planes';

export const ACCESS_CALLS = {
  createAccess: controlPlaneCall(`POST ${CP}/{name}/access`, 'Get personal access, or make a named token', {
    body: accessRequest,
    status: 201,
    reply: newAccessSchema,
  }),
  listAccess: controlPlaneCall(`GET ${CP}/{name}/access`, "List a control plane's tokens", {
    follows: 'control-plane',
    reply: accessListSchema,
  }),
  revokeAccess: call(`DELETE ${CP}/{name}/access/{id}`, 'Revoke a token', {
    params: controlPlaneParams.extend({ id: dnsLabel }),
    reply: tokenViewSchema,
  }),
  revokePresentedToken: call('POST /revocations', 'Revoke a personal token by presenting it', {
    anonymous: true,
    body: revocationRequest,
    status: 204,
  }),
  listEntitlements: controlPlaneCall(`GET ${CP}/{name}/entitlements`, 'Who can get into a control plane, and why', {
    follows: 'tenants',
    reply: listOf('EntitlementList', entitlementSchema),
  }),
  getPersonAccess: call('GET /access', "One person's access across the fleet", {
    query: personQuery,
    follows: 'tenants',
    reply: personAccessSchema,
  }),
  listAccessHistory: call('GET /access-history', 'Who has had access to what, and when each grant began and ended', {
    query: accessHistoryQuery,
    follows: 'nothing',
    reply: accessHistorySchema,
  }),
  exportAccessHistory: call('GET /access-history.csv', 'Export who has had access to what as CSV', {
    query: accessHistoryFilter,
    lane: 'file',
    produces: 'text/csv',
  }),
} satisfies Calls;
