import { z } from 'zod';
import { classCreate, classEdit, classParams, type ClassList, type ClassWritten } from '../classes/api';
import { dryRunQuery } from '../schemas/fields';
import type { Calls } from './call';

export const CLASS_CALLS = {
  listClasses: {
    route: 'GET /classes',
    summary: 'List classes, with who uses each',
    follows: 'control-planes',
    reply: z.custom<ClassList>(),
  },
  createClass: {
    route: 'POST /classes',
    summary: 'Create a class',
    body: classCreate,
    query: dryRunQuery,
    status: 201,
    reply: z.custom<ClassWritten>(),
  },
  editClass: {
    route: 'PATCH /classes/{name}',
    summary: 'Edit a class',
    params: classParams,
    body: classEdit,
    query: dryRunQuery,
    reply: z.custom<ClassWritten>(),
  },
  deleteClass: {
    route: 'DELETE /classes/{name}',
    summary: 'Delete a class that is not in use',
    params: classParams,
    reply: z.custom<{ name: string }>(),
  },
} as const satisfies Calls;
