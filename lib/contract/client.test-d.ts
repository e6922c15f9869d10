import { expectTypeOf } from 'vitest';
import type { z } from 'zod';
import { CP, type Calls } from './call';
import type { Client, ReplyOf } from './client';

/* Checked by tsc. */

declare const { call, plan, send }: Client;
declare const reply: z.ZodString;
const params = { namespace: 'team-a', name: 'dev' };

const detail = await call(`GET ${CP}/{name}`, { params });
expectTypeOf(detail.deletionPolicy.policy).toEqualTypeOf<'Retain' | 'Destroy'>();
expectTypeOf((await plan('POST /migrations', { body: {} })).phase).toEqualTypeOf<'Planned'>();
expectTypeOf(await call('POST /migrations', { body: {} })).toEqualTypeOf<ReplyOf<'POST /migrations/{id}/rollback'>>();
await call('GET /control-planes', { query: { sort: '-age', limit: 10 } });
await send('GET /export', { query: params });

// @ts-expect-error There is no such route.
await call('GET /clusters', {});
// @ts-expect-error The route has no such method.
await call('PUT /classes', {});
// @ts-expect-error A parameter of the path is missing.
await call(`GET ${CP}/{name}`, { params: { namespace: 'team-a' } });
// @ts-expect-error The query has no such parameter.
await call('GET /control-planes', { query: { page: 2 } });
// @ts-expect-error Nothing sorts by that.
await call('GET /control-planes', { query: { sort: 'colour' } });
// @ts-expect-error The query needs a type.
await call(`GET ${CP}/{name}/objects`, { params });
// @ts-expect-error The body is missing.
await call(`POST ${CP}`, { params });
// @ts-expect-error The body has no such field.
await call(`POST ${CP}`, { params, body: { name: 'dev', size: 3 } });
// @ts-expect-error The call takes no body.
await call(`DELETE ${CP}/{name}`, { params, body: {} });
// @ts-expect-error The reply is YAML, which `send` gives.
await call('GET /export', {});
// @ts-expect-error The reply would be a plan, which `plan` gives.
await call('POST /migrations', { body: { dryRun: true } });
// @ts-expect-error The reply has no such field.
expectTypeOf(detail.phase);
// @ts-expect-error The endpoints are null for some users.
expectTypeOf(detail.endpoints.external);
// @ts-expect-error A read must say what it follows.
expectTypeOf({ read: { route: 'GET /things', summary: '', reply } } satisfies Calls);
