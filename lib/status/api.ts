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
    'pipelines',
    'shared-server',
    'impersonation',
    'shared-kubeconfig',
    'snapshot-store',
    'snapshot-key',
    'snapshot-erasure',
    'activity-store',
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

export type Outcome = Omit<Check, 'id' | 'title'>;

export const ok = (summary: string): Outcome => ({ level: 'ok', summary });
export const warning = (summary: string, remedy: string): Outcome => ({ level: 'warning', summary, remedy });
export const failing = (summary: string, remedy: string): Outcome => ({ level: 'failing', summary, remedy });

/** The first few lines of a check's details, and how many more there are. */
export function someLines(lines: string[], shown: number): string[] {
  return lines.length > shown ? [...lines.slice(0, shown), `and ${lines.length - shown} more`] : lines;
}
