import { z } from 'zod';
import { classCreate, classEdit, classListSchema, classParams, classWrittenSchema } from '../classes/api';
import { namedObject } from '../named-object';
import { dryRunQuery } from '../schemas/fields';
import type { Calls } from './call';

export const CLASS_CALLS = {
  listClasses: {
    route: 'GET /classes',
    summary: 'List classes, with who uses each',
    follows: 'control-planes',
    reply: classListSchema,
  },
  createClass: {
    route: 'POST /classes',
    summary: 'Create a class',
    body: classCreate,
    query: dryRunQuery,
    status: 201,
    reply: classWrittenSchema,
  },
  editClass: {
    route: 'PATCH /classes/{name}',
    summary: 'Edit a class',
    params: classParams,
    body: classEdit,
    query: dryRunQuery,
    reply: classWrittenSchema,
  },
  deleteClass: {
    route: 'DELETE /classes/{name}',
    summary: 'Delete a class that is not in use',
    params: classParams,
    reply: namedObject('DeletedClass', { name: z.string() }),
  },
} as const satisfies Calls;
