import { z } from 'zod';
import { namedObject } from '../named-object';

export const checkSchema = namedObject('Check', {
  id: z.enum([
    'connection',
    'crds',
    'own-crds',
    'operator',
    'naming',
    'permissions',
    'guards',
    'sign-in',
    'shared-server',
    'impersonation',
    'shared-kubeconfig',
    'destroy',
    'records',
  ]),
  title: z.string(),
  level: z.enum(['ok', 'warning', 'failing']),
  summary: z.string(),
  details: z.array(z.string()).optional(),
  remedy: z.string().optional(),
});
export type Check = z.infer<typeof checkSchema>;
