import { z } from 'zod';
import { classCreate, classEdit, classesQuery, classListSchema, classParams, classWrittenSchema } from '../classes/api';
import { namedObject } from '../named-object';
import { planQuery } from '../plan/api';
import { call, type Calls } from './call';

export const CLASS_CALLS = {
  listClasses: call('GET /classes', 'List classes, with who uses each', {
    query: classesQuery,
    follows: 'control-planes',
    reply: classListSchema,
  }),
  createClass: call('POST /classes', 'Create a class', {
    body: classCreate,
    query: planQuery,
    status: 201,
    reply: classWrittenSchema,
  }),
  editClass: call('PATCH /classes/{name}', 'Edit a class', {
    params: classParams,
    body: classEdit,
    query: planQuery,
    reply: classWrittenSchema,
  }),
  deleteClass: call('DELETE /classes/{name}', 'Delete a class that is not in use', {
    params: classParams,
    reply: namedObject('DeletedClass', { name: z.string() }),
  }),
} satisfies Calls;
