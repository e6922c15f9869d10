import assert from 'node:assert/strict';
import { z } from 'zod';
import { API_ROOT } from '@/lib/contract/call';
import { CONTRACT, errorReply } from '@/lib/contract/contract';
import { CODES } from '@/lib/problems/catalogue';
import { routeTemplate } from '@/server/app/routes';

const published = new Map();

/** By way of JSON Schema, which is what a client is told, and in which an object has no fields but those declared. */
function check(schema: z.ZodType, value: unknown, what: string) {
  if (!published.has(schema))
    published.set(schema, z.fromJSONSchema(z.toJSONSchema(schema), { registry: z.registry() }));
  const { error } = published.get(schema).safeParse(value);
  if (error)
    assert.fail(`${what} breaks the contract:\n${z.prettifyError(error)}\n${JSON.stringify(value).slice(0, 2000)}`);
}

/** Throws unless a JSON reply has the status and the shape that the contract gives its call. */
export function checkReply(method: string, path: string, status: number, body) {
  const template = routeTemplate(API_ROOT + path.split('?')[0]).replace(API_ROOT, '');
  const call = Object.values(CONTRACT).find(({ route }) => route === `${method} ${template}`);
  const what = `The ${status} of ${method} ${path}`;
  if (status >= 400) {
    const { error, ...beside } = body;
    const hasRefusal = call?.refusal && Object.keys(beside).length > 0;
    check(errorReply, hasRefusal ? { error } : body, what);
    if (hasRefusal) check(call.refusal, beside, what);
    return assert.equal(status, CODES[error.code].status, `${what} is not the status of ${error.code}.`);
  }
  assert(call, `${what} is of no call in the contract.`);
  assert.equal(status, call.status ?? 200, `${what} is not the status in the contract.`);
  const schema = call.produces ? call.file : body.phase === 'Planned' ? call.dryRunReply : call.reply;
  if (schema) check(schema, body, what);
}
